// Checks [definition, value] pairs on stdin against ACP's JSON schema, and prints those that fail.

const fs = require("node:fs");

/**
 * @typedef {object} Validator
 * @property {(schema: unknown, key: string) => Validator} addSchema
 * @property {(reference: string, value: unknown) => boolean} validate
 */

/** @type {(path: string) => new (options: object) => Validator} */
const loadValidator = require;
/** @type {(text: string) => [string, unknown][]} */
const parsePairs = JSON.parse;

const modules = process.argv[2];
const Ajv = loadValidator(`${modules}/ajv/dist/2020`);
const schema = fs.readFileSync(`${modules}/@agentclientprotocol/sdk/schema/v1/schema.json`, "utf8");
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(JSON.parse(schema), "acp");

for (const [name, value] of parsePairs(fs.readFileSync(0, "utf8"))) {
  if (!ajv.validate(`acp#/$defs/${name}`, value)) console.log(`${name}: ${JSON.stringify(value)}`);
}
