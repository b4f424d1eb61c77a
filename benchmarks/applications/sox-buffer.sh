#!/bin/bash
# packages: sox
# fault: The buffer is as small as for live audio, so two threads are started and joined for every few samples.
# fix: Use a buffer of 128 kB, as the manual advises for threads.
# kind: thread_overhead
# cause: sox_flow_effects|flow_effect
# rank:
# result: cksum filtered.wav
set -euo pipefail
case ${1:-} in
  faulty) buffer=512 ;;
  fixed) buffer=131072 ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

sox -R -n -r 48000 -c 2 -b 16 noise.wav synth 360 pinknoise gain -12 > prepare.log 2>&1
echo "env OMP_NUM_THREADS=2 sox -R --multi-threaded --buffer $buffer noise.wav filtered.wav" \
  "highpass 80 bass 3 equalizer 1000 2q -3 treble 2 lowpass 16000"
