#!/bin/sh
# Has the official AsyncAPI parser read asyncapi.json, and compiles the TypeScript types of openapi.json.
set -eu
contracts=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
npm install --prefix . --silent --no-audit --no-fund --ignore-scripts @asyncapi/parser@3 openapi-typescript@7 typescript@5

node - "$contracts/asyncapi.json" <<'SCRIPT'
const { Parser } = require("@asyncapi/parser");
const text = require("fs").readFileSync(process.argv[2], "utf8");
new Parser().parse(text).then(({ document, diagnostics }) => {
  const faults = diagnostics.filter((each) => each.severity <= 1); // errors and warnings
  for (const fault of faults) console.error(`${fault.path.join(".")}: ${fault.message}`);
  if (!document || faults.length) process.exit(1);
  console.log(`asyncapi.json is valid: ${document.channels().length} channels`);
});
SCRIPT

node_modules/.bin/openapi-typescript "$contracts/openapi.json" --output api.ts
node_modules/.bin/tsc --strict --noEmit --target es2022 --moduleResolution bundler --typeRoots none api.ts
echo "The types of openapi.json compile"
