// Checks [definition, value] pairs on stdin against ACP's JSON schema, and prints those that fail.

const fs = require("node:fs");

const modules = process.argv[2];
const Ajv = require(`${modules}/ajv/dist/2020`);
const schema = JSON.parse(
  fs.readFileSync(`${modules}/@agentclientprotocol/sdk/schema/v1/schema.json`, "utf8"),
);
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(schema, "acp");

for (const [name, value] of JSON.parse(fs.readFileSync(0, "utf8"))) {
  if (!ajv.validate(`acp#/$defs/${name}`, value)) console.log(`${name}: ${JSON.stringify(value)}`);
}
