// Run a script on the WebAssembly build: node wasm.mjs RUNTIME SCRIPT DIRECTORY FILE...
// The files, named relative to DIRECTORY, are copied to where the script can import them.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const [runtime, script, directory, ...files] = process.argv.slice(2);
const { loadMicroPython } = await import(pathToFileURL(runtime));
const micropython = await loadMicroPython({ heapsize: 8 << 20 });
for (const file of files) {
  micropython.FS.mkdirTree(path.posix.dirname(`/lib/${file}`));
  micropython.FS.writeFile(`/lib/${file}`, fs.readFileSync(path.join(directory, file)));
}
try {
  micropython.runPython(fs.readFileSync(script, "utf8"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
