// Loads Python, and answers each request with what a function of marks.py returns.

const UNPACK = `
import gc, io, pathlib, sys, zipfile
from compression import zstd

def unpacked(name):
    return zstd.decompress(pathlib.Path(name).read_bytes())

for name in ("/derive.pack", "/libraries.pack"):
    pathlib.Path(name).write_bytes(unpacked(name))
# Machine code cannot be imported from a zip.
zipfile.ZipFile(io.BytesIO(unpacked("/flint.pack"))).extractall("/flint")
sys.path += ["/derive.pack", "/libraries.pack", "/flint"]
gc.disable()  # Imports make no garbage, and would spend time looking for it.
import marks
gc.freeze()
gc.enable()
`;
const download = self.fetch.bind(self);

async function start() {
  const manifest = await (await download("manifest.json", { cache: "no-cache" })).json();
  const address = (name) => new URL(manifest[name].url, location).href;
  const names = Object.keys(manifest).filter((name) => !/\.(mjs|json)$/.test(name));
  const total = names.reduce((sum, name) => sum + manifest[name].bytes, 0);
  let loaded = 0;

  async function counted(name) {
    const response = await download(address(name));
    if (!response.ok) throw new Error(`${name} gave status ${response.status}`);
    const transform = (chunk, stream) => {
      postMessage({ progress: (loaded += chunk.length) / total });
      stream.enqueue(chunk);
    };
    let body = response.body.pipeThrough(new TransformStream({ transform }));
    if (name.endsWith(".gzipped")) body = body.pipeThrough(new DecompressionStream("gzip"));
    return new Response(body).arrayBuffer();
  }

  const files = Object.fromEntries(names.map((name) => [name.replace(".gzipped", ""), counted(name)]));
  // Pyodide fetches its own files. It gets them from here, unpacked and counted.
  self.fetch = async (url) => {
    const file = files[String(url).split("/").pop()];
    return file ? new Response(await file, { headers: { "Content-Type": "application/wasm" } }) : download(url);
  };
  const booting = import(address("pyodide.mjs")).then(({ loadPyodide }) => loadPyodide());
  // Pyodide would wait for ever on a download that failed.
  const [python] = await Promise.all([booting, ...Object.values(files)]);
  for (const name of names.filter((name) => name.endsWith(".pack"))) {
    python.FS.writeFile(`/${name}`, new Uint8Array(await files[name]));
  }
  python.runPython(UNPACK);
  return python;
}

const ready = start();

onmessage = async ({ data: { name, text, bytes } }) => {
  try {
    const python = await ready;
    postMessage({ isReady: true });
    const module = python.globals.get("marks");
    if (bytes) python.FS.writeFile(name, bytes);
    const answer = bytes ? module.text_of(name) : module.marks(text, name);
    if (bytes) python.FS.unlink(name);
    postMessage({ answer: JSON.parse(answer) });
  } catch (error) {
    postMessage({ failure: String(error.message ?? error).trim().split("\n").pop() });
  }
};
