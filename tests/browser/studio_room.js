// A room between the page's loudspeaker and its microphone, with a person in it who answers the prompts.
// Everything is scheduled on the microphone's own clock, so a busy computer does not distort it.
// `window.room` has `clips`, the samples of each word's takes at `rate`, and may have `echoDelay` in seconds.

(() => {
  const { room } = window;
  const REACTION = 0.45; // seconds
  const PATIENCE = 4;
  const start = AudioBufferSourceNode.prototype.start;
  const used = {};
  let microphone, loudspeaker, answered;
  let quietAt = 0;

  function sound(buffer, into, when, loop = false) {
    const node = new AudioBufferSourceNode(into.context, { buffer, loop });
    node.connect(into);
    start.call(node, when);
    return node;
  }

  function bufferOf(samples, sampleRate) {
    const buffer = new AudioBuffer({ length: samples.length, sampleRate });
    buffer.copyToChannel(Float32Array.from(samples), 0);
    return buffer;
  }

  const noise = (length, level) => Array.from({ length }, (_, i) => level(i) * (2 * Math.random() - 1));

  AudioContext.prototype.createMediaStreamSource = function () {
    const rate = this.sampleRate;
    microphone = new GainNode(this);
    quietAt = 0;
    sound(bufferOf(noise(rate, () => 0.0005), rate), microphone, 0, true);
    // The direct sound, then reverberation of a quarter of its energy that falls by 60 dB in 0.3 s.
    const decay = (0.3 * rate) / 6.9;
    const response = noise(Math.round(0.3 * rate), (i) => Math.sqrt(1.5 / decay) * Math.exp(-i / decay));
    response[0] = 1;
    loudspeaker = new GainNode(this, { gain: 0.4 });
    loudspeaker.connect(new ConvolverNode(this, { buffer: bufferOf(response, rate), disableNormalization: true })).connect(microphone);
    return microphone;
  };

  AudioBufferSourceNode.prototype.start = function (...times) {
    if (room.echoDelay !== undefined && microphone?.context.state === "running") {
      const when = microphone.context.currentTime + room.echoDelay;
      sound(this.buffer, loudspeaker, when);
      quietAt = when + this.buffer.duration;
      room.echoes = (room.echoes ?? 0) + 1;
    }
    start.apply(this, times);
  };

  function answer(shown) {
    const label = room.says ?? document.getElementById("label").textContent;
    const takes = room.clips[label];
    used[label] = (used[label] ?? -1) + 1;
    const word = bufferOf(takes[used[label] % takes.length], room.rate);
    const when = Math.max(microphone.context.currentTime, quietAt) + REACTION;
    sound(word, microphone, when);
    answered = { shown, context: microphone.context, again: when + word.duration + PATIENCE };
  }

  setInterval(() => {
    const listening = document.querySelector("#stage[data-state=listening]:not([hidden])");
    if (!listening || !microphone || room.silent) return;
    const shown = room.says ?? document.querySelector("#prompt span");
    const same = answered?.shown === shown && answered.context === microphone.context;
    if (shown && !(same && microphone.context.currentTime < answered.again)) answer(shown);
  }, 30);
})();
