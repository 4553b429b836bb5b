// Starts `ptxfmt lsp`, which does all the work.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let clients = [];

async function start() {
  const server = { command: workspace.getConfiguration("ptxfmt").get("path"), args: ["lsp"] };
  const selector = (...languages) =>
    languages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme })));
  clients = [
    new LanguageClient("ptxfmt", "ptxfmt", server, { documentSelector: selector("ptx") }),
    // A second formatter for these languages would stop format-on-save there.
    new LanguageClient("ptxfmt-asm", "ptxfmt (inline asm)", server, {
      documentSelector: selector("cuda-cpp", "cpp", "c", "python", "rust"),
      initializationOptions: { lintOnly: true },
    }),
  ];
  // A client that cannot start says so itself, and once is enough.
  await clients[0].start().then(() => clients[1].start()).catch(() => {});
}

function stop() {
  return Promise.allSettled(clients.splice(0).map((client) => client.dispose()));
}

exports.activate = (context) => {
  const restart = (event) => event.affectsConfiguration("ptxfmt.path") && stop().then(start);
  context.subscriptions.push(workspace.onDidChangeConfiguration(restart));
  return start();
};

exports.deactivate = stop;
