/* global process */
// The tests live outside the editor, so that they outlast a window reload. This runs their functions inside it.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const { runInThisContext } = require("node:vm");
const vscode = require("vscode");

exports.activate = () => {
  const socket = connect(process.env.GRAPHWRIGHT_TEST_BRIDGE);
  createInterface(socket).on("line", async (line) => {
    const { id, source, parameters } = JSON.parse(line);
    try {
      const result = await runInThisContext(`(${source})`)(vscode, ...parameters);
      socket.write(`${JSON.stringify({ id, result })}\n`);
    } catch (error) {
      socket.write(`${JSON.stringify({ id, error: String(error) })}\n`);
    }
  });
};
