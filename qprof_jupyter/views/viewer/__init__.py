"""What the TypeScript viewer is given. `labextension/src/viewer/data/types.ts` describes the same records."""
