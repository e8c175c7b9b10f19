// Cuts takes from a continuous stream. It counts time in samples and touches no browser API, so its answers do
// not depend on how the stream is split or how late it arrives.

import { echoEnd } from "./echo.js";
import { FRAMES_PER_SECOND, levelMeter, percentile, Room, SILENCE, voicing } from "./levels.js";

// Durations, in frames of 10 ms.
const ROOM_CHECK = 100;
const MARGIN = 35;
const PAUSE = { word: 40, phrase: 110 }; // that ends a take: longer than the closure in "six" or "eight"
const FAINT_EDGE = 30; // the longest weak sound beside the loud part of a word
const MASKED_EDGE = 12;
const SHORTEST_VOWEL = 7;
const [SHORTEST_WORD, LONGEST_WORD] = [15, 140];
const LONGEST_TAKE = 1700;
const KEPT = LONGEST_TAKE + 300;
const PATIENCE = 600;
const DROPOUT = 6;
const ECHO_MARGIN = 5;
const LONGEST_DECAY = 150;
const LATEST_ECHO = 150; // a wireless loudspeaker is late, and not every browser says by how much
const ECHO_COMPARED = 100; // the end of a played sound that is looked for

// Levels, in decibels.
const FAINTEST = -75;
const INAUDIBLE = -62;
const FIRM = -30; // louder than breath
const OVER_USUAL = 8; // a sound stands this far over the room,
const OVER_BUSY = 4; // and this far over its swells
const CLEARLY_OVER_BUSY = 8;
const FAR_OVER_BUSY = 18;
const LOUD = { word: 12, phrase: 20 }; // under a sound's peak: measured from there, a take ends in any room
const MID_WORD = 4;
const FAINT = 35;
const LIKE_THE_VOICE = 10; // under the speaker's usual peak
const FAR_FROM_THE_VOICE = 18; // fainter than this is someone else
const BENEFIT_OF_DOUBT = 3;
const DECAYED = 25; // a played sound's reverberation under its peak, before an answer may begin over it
const ONSET = 8;
const LEAST_SNR = 15; // of the peak, which is about 7 dB over the mean of a word

const [VOICED, HOARSE, CREAKY] = [0.65, 0.55, 0.35]; // white noise scores 0.26
const [FULL_SCALE, CLIPPED_SECONDS] = [0.985, 0.0005];

const loudness = (frame) => Math.max(frame.vowel, frame.hiss);

export class Detector {
  room = new Room();
  level = SILENCE;

  #samples;
  #frames = [];
  #written = 0;
  #now = 0;
  #size;
  #meter;
  #peaks = []; // of the speaker's last takes
  #doubts = 0; // voices ignored as too faint since then
  #words = 1;
  #fewest = 1;
  #since = Infinity;
  #sound = null;
  #held = null;
  #playback = null;
  #echoDelay = 0; // the longest that has been found
  #floor = 0; // no take reaches back before this frame

  /**
   * `report` is called, from `push`, with each of these:
   *   {type: "room", level}                 the room has been measured
   *   {type: "take", samples, start, end, problem}   clipped, silent, noisy, cut-off, or none
   *   {type: "refused", problem}            dead or endless, which leave nothing worth keeping
   *   {type: "nothing", seconds, dead}      still waiting
   *   {type: "quiet"}                       a played sound has died away
   */
  constructor(rate, report) {
    this.rate = rate;
    this.report = report;
    this.#size = Math.round(rate / FRAMES_PER_SECOND);
    this.#samples = new Float32Array(KEPT * this.#size);
    this.#meter = levelMeter(rate);
  }

  /** Whether a take is being recorded. */
  get hearing() {
    return Boolean(this.#held || (this.#sound && this.#sound.top >= this.#since && this.#sound.peak > this.clear));
  }

  /** Wait for up to so many words, begun after now. With `manual`, only `press` starts a take. */
  listen({ words = 1, fewest = words, manual = false } = {}) {
    [this.#words, this.#fewest] = [words, fewest];
    this.#since = manual ? Infinity : this.#now;
    this.#held = null;
  }

  /** Drop any take in progress, and wait for nothing. */
  rest() {
    this.#since = Infinity;
    this.#held = null;
  }

  /** Call this before the page plays a sound. Nothing counts as speech, or as the room, until it has died away. */
  deafen() {
    this.rest();
    this.#sound = null;
    this.#playback = { deaf: true, due: Infinity };
  }

  /** Call this when the sound has been played, with its samples and the output's latency in seconds. */
  played({ samples, rate, latency }) {
    const delay = Math.max(Math.round(latency * FRAMES_PER_SECOND), this.#echoDelay);
    const ending = { samples: samples.subarray(-Math.round((ECHO_COMPARED * rate) / FRAMES_PER_SECOND)), rate };
    this.#playback = { deaf: true, ending, ended: this.#now, due: this.#now + delay + ECHO_MARGIN };
  }

  get deaf() {
    return Boolean(this.#playback?.deaf);
  }

  press() {
    if (this.#now >= ROOM_CHECK && !this.deaf) this.#held = { from: this.#held?.from ?? this.#now, to: Infinity };
  }

  release() {
    if (this.#held) this.#held.to = Math.min(this.#held.to, this.#now);
  }

  push(chunk) {
    for (const sample of chunk) {
      this.#samples[this.#written++ % this.#samples.length] = sample;
      if (this.#written % this.#size === 0) this.step();
    }
  }

  // The rest is for this class alone. Private methods would need Safari 15.

  step() {
    const at = (this.#now % KEPT) * this.#size;
    const frame = this.#meter(this.#samples.subarray(at, at + this.#size));
    frame.time = this.#now++;
    this.#frames[frame.time % KEPT] = frame;
    this.level = loudness(frame);
    if (this.#now < ROOM_CHECK) return;
    if (this.#now === ROOM_CHECK) {
      this.room.measure(this.between(0, this.#now));
      this.report({ type: "room", level: this.room.level });
    }
    if (this.deaf) return this.followDecay();
    if (this.#sound) this.followSound(frame);
    else if (frame.vowel <= this.threshold) this.room.hear(frame);
    else this.#sound = { began: frame.time, first: frame.time, top: frame.time, last: frame.time, peak: frame.vowel };
    if (this.#held) this.followButton();
    const waited = this.#now - this.#since;
    if (waited > 0 && waited % PATIENCE === 0 && !this.hearing) {
      const dead = this.between(this.#now - PATIENCE / 2, this.#now).every((each) => each.dead);
      this.report({ type: "nothing", seconds: waited / FRAMES_PER_SECOND, dead });
    }
  }

  between(from, to) {
    const first = Math.max(from, 0, this.#now - KEPT + 1);
    return Array.from({ length: Math.max(Math.min(to, this.#now) - first, 0) }, (_, i) => this.#frames[(first + i) % KEPT]);
  }

  audio(from, to) {
    const first = Math.max(from, 0) * this.#size;
    const length = Math.min(to, this.#now) * this.#size - first;
    return new Float32Array(length).map((_, i) => this.#samples[(first + i) % this.#samples.length]);
  }

  get threshold() {
    return Math.max(this.room.vowel.usual + OVER_USUAL, this.room.vowel.busy + OVER_BUSY, FAINTEST);
  }

  get clear() {
    return Math.max(this.room.vowel.busy + CLEARLY_OVER_BUSY, this.threshold);
  }

  /** Whether a frame may be a weak part of a word with this peak. */
  audible(frame, peak) {
    const over = (band, margin) => frame[band] > Math.max(this.room[band].busy + margin, peak - FAINT);
    return over("vowel", OVER_BUSY) || over("hiss", OVER_BUSY);
  }

  /** The frame at which a played sound that ends at `end` has died away, or nearly has and gives way to an answer. */
  endOfDecay(end) {
    const peak = Math.max(...this.between(end - ECHO_COMPARED, end).map(loudness));
    let trough;
    for (const frame of this.between(end, this.#now)) {
      if (!this.audible(frame, SILENCE)) return frame.time;
      if (!trough || loudness(frame) < loudness(trough)) trough = frame;
      if (loudness(trough) < peak - DECAYED && loudness(frame) > loudness(trough) + ONSET) return trough.time;
    }
  }

  followDecay() {
    const { due } = this.#playback;
    if (this.#now <= due) return;
    const quietFrom = this.endOfDecay(due);
    if (quietFrom === undefined && this.#now - due < LONGEST_DECAY) return;
    this.#playback.deaf = false;
    this.#floor = quietFrom ?? this.#now + MARGIN; // what still sounds then is no answer
    this.report({ type: "quiet" });
  }

  /** Before a take is cut from this frame on, raise the floor past an echo that came later than expected. */
  excludeEcho(from) {
    const { ending, ended } = this.#playback ?? {};
    if (!ending || from > ended + LATEST_ECHO) return;
    const first = Math.max(ended - ECHO_COMPARED - MARGIN, 0);
    const seconds = echoEnd(ending, { samples: this.audio(first, ended + LATEST_ECHO), rate: this.rate });
    if (seconds === null) return;
    const end = first + Math.ceil(seconds * FRAMES_PER_SECOND);
    this.#echoDelay = Math.max(this.#echoDelay, end - ended);
    this.#floor = Math.max(this.#floor, this.endOfDecay(end + ECHO_MARGIN) ?? this.#now);
  }

  followSound(frame) {
    const sound = this.#sound;
    const kind = this.#words > 1 ? "phrase" : "word";
    const [pause, longest] = [PAUSE[kind], Math.min(LONGEST_WORD * (this.#words + 1), LONGEST_TAKE)];
    const loud = (each) => each.vowel > Math.max(sound.peak - LOUD[kind], this.threshold - 1);
    if (frame.vowel > sound.peak) {
      sound.peak = frame.vowel;
      sound.top = sound.first = sound.last = frame.time;
      for (const each of this.between(sound.began, frame.time).reverse()) {
        if (loud(each) && sound.first - each.time <= pause) sound.first = each.time;
      }
    }
    // After a gap, a mere swell of the room does not carry the word on.
    if (loud(frame) && (frame.time - sound.last < MASKED_EDGE || frame.vowel > this.clear)) sound.last = frame.time;
    // Noise hides the weak end of a word, so it needs a longer margin.
    const masked = sound.peak - this.room.vowel.busy < FAR_OVER_BUSY;
    const quietFor = frame.time - sound.last - (masked ? MASKED_EDGE : 0);
    if (sound.last - sound.first > longest) {
      this.#sound = null;
      const wanted = this.isWanted(sound) && this.isSpeech(sound);
      this.room.measure(this.between(this.#now - 2 * ROOM_CHECK, this.#now));
      this.#since = Math.max(this.#since, this.#now + pause); // the rest of that sound is no take either
      if (wanted) this.report({ type: "refused", problem: "endless" });
    } else if (quietFor >= pause) {
      const trailing = this.between(this.#now - MARGIN, this.#now).some((each) => this.audible(each, sound.peak));
      if (!trailing || frame.time - sound.last >= FAINT_EDGE + MARGIN) this.conclude(sound);
    }
  }

  /** A sound that began before the prompt appeared, or while it could be heard, is no answer to it. */
  isWanted(sound) {
    return sound.first >= Math.max(this.#since, this.#floor);
  }

  conclude(sound) {
    this.#sound = null;
    const speech = this.isSpeech(sound);
    const rest = this.between(speech || sound.voiced ? sound.last + MARGIN : sound.began, this.#now);
    const lead = this.between(sound.first - FAINT_EDGE, sound.first).find((each) => this.audible(each, sound.peak));
    const from = (lead?.time ?? sound.first) - MARGIN;
    if (speech && this.isWanted(sound)) this.excludeEcho(from);
    if (speech && this.isWanted(sound)) this.cut(from, this.#now);
    else if (sound.voiced && this.isWanted(sound)) this.#doubts++;
    for (const frame of rest) this.room.hear(frame);
  }

  /** Tells the speaker from clicks, breath, traffic and people further away. */
  isSpeech(sound) {
    const vowel = this.between(sound.first, sound.last + 1).filter((each) => each.vowel > sound.peak - 10);
    if (vowel.length < SHORTEST_VOWEL) return false;
    const around = [Math.max(sound.first - 8, sound.top - 25), Math.min(sound.last + 5, sound.top + 25)];
    const periodic = voicing(this.audio(...around), this.rate);
    const clear = sound.peak > this.clear;
    const striking = sound.peak > this.room.vowel.busy + FAR_OVER_BUSY;
    sound.voiced = periodic > (striking ? CREAKY : VOICED);
    if (!this.#peaks.length) {
      const insistent = this.#doubts > 0 || (striking && sound.peak > FIRM);
      return (insistent && sound.voiced) || (clear && periodic > HOARSE);
    }
    // Someone who has moved away from the microphone gets through by saying the word again.
    const under = percentile(this.#peaks, 0.5) - BENEFIT_OF_DOUBT * this.#doubts - sound.peak;
    if (under < LIKE_THE_VOICE / 2) return periodic > CREAKY;
    if (under < LIKE_THE_VOICE) return clear ? periodic > CREAKY : sound.voiced && this.#doubts > 0;
    return under < FAR_FROM_THE_VOICE && periodic > VOICED && (striking || (clear && under < LOUD.word));
  }

  /** A word that overhangs the press or the release of the button is still taken whole. */
  followButton() {
    const { from, to } = this.#held;
    const sounding = this.#sound && this.#now - this.#sound.last < MARGIN && this.#now - to < 4 * MARGIN;
    if (this.#now - from < LONGEST_TAKE && (this.#now - to < MARGIN || sounding)) return;
    let start = from;
    for (const frame of this.between(from - 3 * MARGIN, from).reverse()) {
      if (frame.vowel > this.threshold && start - frame.time < MARGIN / 2) start = frame.time;
    }
    this.#held = null;
    this.excludeEcho(start - MARGIN);
    this.cut(start - MARGIN, this.#now, true);
  }

  cut(from, to, manual = false) {
    const frames = this.between(Math.min(Math.max(from, this.#floor), to - 1), to);
    if (frames.every((frame) => frame.dead)) return this.report({ type: "refused", problem: "dead" });
    const samples = this.audio(frames[0].time, to);
    const peak = Math.max(...frames.map((frame) => frame.vowel));
    const problem = this.problem(samples, frames, peak, manual);
    if (problem !== "silent") this.#peaks = [...this.#peaks.slice(-6), peak];
    this.#doubts = 0;
    this.#since = Math.max(this.#since, this.#now);
    this.report({ type: "take", samples, start: frames[0].time * this.#size, end: to * this.#size, problem });
  }

  problem(samples, frames, peak, manual) {
    if (peak < Math.max(INAUDIBLE, this.room.vowel.usual + OVER_USUAL)) return "silent";
    const stuck = samples.reduce((count, sample) => count + (Math.abs(sample) > FULL_SCALE), 0);
    if (stuck > CLIPPED_SECONDS * this.rate) return "clipped";
    // One weak word does not make a noisy room: the speaker's usual level has to be low as well.
    if (Math.max(peak, percentile(this.#peaks, 0.5) ?? SILENCE) < this.room.level + LEAST_SNR) return "noisy";
    const midWord = (frame) => frame.vowel > peak - MID_WORD;
    const dies = (i) => frames.slice(i + 1, i + 1 + DROPOUT).filter((frame) => frame.dead).length === DROPOUT;
    if (frames.some((frame, i) => midWord(frame) && dies(i))) return "cut-off";
    if (manual && (midWord(frames[0]) || midWord(frames[frames.length - 1]))) return "cut-off";
    const heard = frames.filter((frame) => this.audible(frame, peak));
    const span = heard.length && heard[heard.length - 1].time - heard[0].time;
    return this.#fewest > 1 && span < SHORTEST_WORD * this.#fewest ? "cut-off" : undefined;
  }
}
