// Bundles the viewer once for each host. JupyterLab's builder then wraps `lib` as a prebuilt extension.
import { dirname, resolve } from "node:path";
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2022", legalComments: "eof", logLevel: "warning" };

/** `import source from "./file?text"` gives a bundled worker or style sheet as a string, so that no host fetches it. */
const asText = {
  name: "as-text",
  setup(builder) {
    builder.onResolve({ filter: /\?text$/ }, ({ path, importer }) => ({
      path: resolve(dirname(importer), path.replace("?text", "")),
      namespace: "text",
    }));
    builder.onLoad({ filter: /./, namespace: "text" }, async ({ path }) => {
      const { outputFiles } = await build({ ...common, entryPoints: [path], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

const hosts = [
  { entryPoints: ["src/hosts/standalone.ts"], outdir: "../qprof_jupyter/static", format: "iife" },
  { entryPoints: ["src/hosts/widget.ts"], outdir: "../qprof_jupyter/static", format: "esm" },
  {
    entryPoints: ["src/hosts/lab/renderers.ts", "src/hosts/lab/plugin.ts"],
    outdir: "lib",
    format: "esm",
    splitting: true,
    chunkNames: "[name]-[hash]",
    external: ["@jupyterlab/*", "@lumino/*"],
  },
];
const only = process.argv[2];
await Promise.all(
  hosts
    .filter((host) => !only || host.entryPoints[0].includes(only))
    .map((host) => build({ ...common, ...host, plugins: [asText] })),
);
