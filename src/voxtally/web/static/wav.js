/** A WAV file of mono blocks of 16-bit samples. */
export function wavFile(blocks, sampleRate, name) {
  const bytes = blocks.reduce((total, block) => total + block.byteLength, 0);
  const format = [
    Uint32Array.of(16),
    Uint16Array.of(1, 1),
    Uint32Array.of(sampleRate, 2 * sampleRate),
    Uint16Array.of(2, 16),
  ];
  const header = ["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", ...format, "data", Uint32Array.of(bytes)];
  return new File([...header, ...blocks], name, { type: "audio/wav" });
}
