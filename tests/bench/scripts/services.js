const fs = require("fs");
const path = require("path");

const { services } = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
for (const [name, { replicas }] of Object.entries(services)) {
  console.log(`${path.basename(process.argv[2])}: ${name} has ${replicas}`);
}
