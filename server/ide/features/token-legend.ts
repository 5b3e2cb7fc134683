// On its own, so that the routing thread can announce it without loading the parser.
export const tokenTypes = ["variable", "parameter", "function", "property", "typeParameter"] as const;
export const tokenModifiers = ["declaration", "readonly", "defaultLibrary", "output"] as const;
