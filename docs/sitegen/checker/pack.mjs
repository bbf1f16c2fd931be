// Reads {task, sources, folder}, and runs that function of pack.py in Pyodide.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadPyodide } from "pyodide";

// Node would print the line that threw, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message ?? error);
  process.exit(1);
});

const { task, sources, folder } = JSON.parse(readFileSync(0, "utf8"));
const python = await loadPyodide();
const { FS } = python;

for (const [name, path] of Object.entries(sources)) {
  FS.mkdirTree(dirname(`/sources/${name}`));
  FS.writeFile(`/sources/${name}`, readFileSync(path));
}
FS.mkdir("/packed");
python.runPython(readFileSync(new URL("pack.py", import.meta.url), "utf8"));
python.globals.get(task)();
for (const name of FS.readdir("/packed").filter((name) => !name.startsWith("."))) {
  writeFileSync(join(folder, name), FS.readFile(`/packed/${name}`));
}
