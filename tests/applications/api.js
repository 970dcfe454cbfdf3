// PORT: a web server with one event loop. Each path keeps a request waiting in another way.
const crypto = require("crypto"), fs = require("fs"), http = require("http");

const handlers = {
  "/": answer => answer.end("ok"),
  "/stat": answer => fs.stat(".", () => answer.end("ok")),
  "/login": answer => crypto.pbkdf2("a", "b", 300000, 32, "sha512", () => answer.end("ok")),
  "/report": answer => {
    for (const end = Date.now() + 150; Date.now() < end;);
    answer.end("ok");
  },
  "/poll": answer => setTimeout(() => answer.end("ok"), 1200),
  "/events": answer => {
    const ticks = setInterval(() => answer.write("tick"), 50);
    setTimeout(() => { clearInterval(ticks); answer.end(); }, 600);
  },
};

process.title = "api";
http.createServer((request, answer) => handlers[request.url](answer)).listen(process.argv[2], "127.0.0.1");
