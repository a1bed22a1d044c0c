// What Emscripten gives a .jslib.
declare const HEAPU8: Uint8Array;
declare const LibraryManager: { library: object };
declare const Tickwire: State;
declare function autoAddDeps(library: object, name: string): void;
declare function makeDynCall(signature: string, pointer: string): string;
declare function mergeInto(all: object, library: object): void;
declare function UTF8ToString(pointer: number): string;
