// Goes in front of the theme's search worker, which takes ^, - and : for operators. Here they
// are parts of what is sought, as in R^2 and --where.
{
  // With hyphens that divide nothing, an option is a word of its own.
  const withOptions = (text) => text.replace(/--(?=[a-z])/g, "\u2011\u2011");

  addEventListener("message", ({ data: message }) => {
    if (typeof message.data === "string") {
      message.data = withOptions(message.data).replace(/\^\{?2\}?/g, "²").replace(/[-–+^:~\\.]/g, " ");
    } else {
      for (const section of message.data.docs) section.text = withOptions(section.text);
    }
  });
}
