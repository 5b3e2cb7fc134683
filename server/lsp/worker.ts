import { parentPort } from "node:worker_threads";
import { required } from "../ir/errors";
import { documentApi } from "./document-api";
import { graphApi } from "./graph-api";
import { jobApi, releaseMemory } from "./job-api";
import { tensorApi } from "./tensor-api";
import { serve } from "./threads";

const api = { ...documentApi, ...jobApi, ...graphApi, ...tensorApi };
serve(required(parentPort ?? undefined, "the parent thread"), api, releaseMemory);
