#!/bin/bash
# packages: ngspice
# fault: The wait policy is passive, so a thread sleeps and is woken for the few transistors of every iteration.
# fix: Use the active wait policy.
# kind: thread_overhead
# cause:
# rank:
# result: grep '^period' output.txt
set -euo pipefail
case ${1:-} in
  faulty) policy=passive ;;
  fixed) policy=active ;;
  *) echo "usage: $0 faulty|fixed" >&2; exit 2 ;;
esac

cat > ring.cir << END
Ring oscillator
.model n nmos level=8 version=3.3.0
.model p pmos level=8 version=3.3.0
.subckt inverter in out vdd
mp out in vdd vdd p w=2u l=0.35u
mn out in 0 0 n w=1u l=0.35u
c1 out 0 10f
.ends
vdd vdd 0 3.3
x1 a b vdd inverter
x2 b c vdd inverter
x3 c a vdd inverter
.ic v(a)=0 v(b)=3.3
.save v(a)
.control
set num_threads=2
tran 2p 80n
meas tran period trig v(a) val=1.65 rise=10 targ v(a) val=1.65 rise=11
quit
.endc
.end
END
echo "env OMP_NUM_THREADS=2 OMP_WAIT_POLICY=$policy ngspice -b ring.cir"
