const streams = require("web-streams-polyfill");

class TextDecoderStream extends streams.TransformStream {
  constructor(label?: string, options?: object) {
    const decoder = new TextDecoder(label, options);
    const pass = (text: string, output: any) => void (text && output.enqueue(text));
    super({
      transform: (bytes: Uint8Array, output: unknown) => pass(decoder.decode(bytes, { stream: true }), output),
      flush: (output: unknown) => pass(decoder.decode(), output),
    });
  }
}

class TextEncoderStream extends streams.TransformStream {
  constructor() {
    super({ transform: (text: string, output: any) => output.enqueue(new TextEncoder().encode(text)) });
  }
}

export = { ...streams, TextDecoderStream, TextEncoderStream };
