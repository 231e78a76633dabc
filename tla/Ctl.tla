-------------------------------- MODULE Ctl --------------------------------
(***************************************************************************)
(* The pool's control word: a run state and a worker count, which the code *)
(* packs into one atomic integer. These are all of its legal changes.      *)
(* Pool.tla says who makes each change, and when.                          *)
(***************************************************************************)
EXTENDS Integers

CONSTANT Max \* the maximum pool size

VARIABLES state, count
vars == <<state, count>>

Init == state = "RUNNING" /\ count = 0

\* A place is counted before its thread exists. After shutdown() a worker is
\* still added if the queue needs one.
AddWorker ==
  /\ state \in {"RUNNING", "SHUTDOWN"}
  /\ count < Max
  /\ count' = count + 1
  /\ UNCHANGED state

\* A worker leaves, or a place that was counted is given back.
RemoveWorker ==
  /\ count > 0
  /\ count' = count - 1
  /\ UNCHANGED state

Shutdown ==
  /\ state = "RUNNING"
  /\ state' = "SHUTDOWN"
  /\ UNCHANGED count

ShutdownNow ==
  /\ state \in {"RUNNING", "SHUTDOWN"}
  /\ state' = "STOP"
  /\ UNCHANGED count

\* The one thread that takes this step runs the terminated() hook...
Tidy ==
  /\ state \in {"SHUTDOWN", "STOP"}
  /\ count = 0
  /\ state' = "TIDYING"
  /\ UNCHANGED count

\* ...and takes this one when the hook returns.
Terminate ==
  /\ state = "TIDYING"
  /\ state' = "TERMINATED"
  /\ UNCHANGED count

Next == AddWorker \/ RemoveWorker \/ Shutdown \/ ShutdownNow \/ Tidy \/ Terminate

Spec == Init /\ [][Next]_vars

WorkerCount ==
  /\ count \in 0..Max
  /\ ((state \in {"TIDYING", "TERMINATED"}) => (count = 0))
=============================================================================
