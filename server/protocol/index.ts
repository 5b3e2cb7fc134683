// What crosses between the client, the webview and the server: plain data, and the names of the requests.
// Other editors' integrations depend on `client.ts` and `requests.ts`, so a name or a field of theirs is never removed.

export * from "./actions";
export * from "./charts";
export * from "./client";
export * from "./drawing";
export * from "./graph";
export * from "./groups";
export * from "./pages";
export * from "./pairs";
export * from "./places";
export * from "./preview";
export * from "./profile";
export * from "./report";
export * from "./requests";
export * from "./scene";
export * from "./tensors";
export * from "./text";
export * from "./tuning";
