-------------------------------- MODULE Pool --------------------------------
(***************************************************************************)
(* The protocol of executor/include/ctlpool/pool.hpp, step by step. Each   *)
(* action is named after its method and is one atomic step of one thread.  *)
(* Every `Bug` test guards a seeded bug: read it as if Bug = "none".       *)
(* docs/tla.md lists what is left out.                                     *)
(***************************************************************************)
EXTENDS Integers, Sequences, FiniteSets

CONSTANTS
  Core, Max,   \* pool sizes
  Capacity,    \* of the queue, which is first in, first out
  KeepAlive,   \* may a timed wait expire?
  CoreTimeOut, \* allow_core_thread_time_out
  A, B,        \* the calls of two clients, each a subset of Calls below
  Throwing,    \* tasks that throw
  Waiting,     \* tasks that end only when they are interrupted
  Bug

VARIABLES
  ctl,         \* run state and worker count
  queue,
  workers,     \* the list that main_lock_ guards
  mainLock,    \* its owner, once for each hold: the lock is reentrant
  interrupted, \* the threads whose interrupt flag is set
  fate,        \* of each task
  thread,      \* each thread's own variables
  history      \* for the properties; no action reads it

vars == <<ctl, queue, workers, mainLock, interrupted, fate, thread, history>>

\* A client makes its calls in this order. A task's name stands for execute(task).
Calls == <<"a", "b", "c", "d", "Shutdown", "ShutdownNow">>
Tasks == (A \cup B) \ {"Shutdown", "ShutdownNow"}
Clients == {"A", "B"}
\* An execute starts one thread at most, and a worker that leaves passes its name on.
WorkerNames == <<"W1", "W2", "W3", "W4">>
Workers == {WorkerNames[i] : i \in 1..Cardinality(Tasks)}
Threads == Clients \cup Workers

Elements(list) == {list[i] : i \in 1..Len(list)}
Without(list, x) == SelectSeq(list, LAMBDA y : y # x)

IsRunning(c) == c.state = "RUNNING"
IsStopping(c) == c.state \in {"STOP", "TIDYING", "TERMINATED"}
Plus(n) == [ctl EXCEPT !.count = @ + n]
Become(state) == [ctl EXCEPT !.state = state]

-----------------------------------------------------------------------------
(* Threads *)

\* pc lists the actions that the thread has yet to take, so a call pushes onto it. tasks are
\* those that it holds. local is all that the next action knows of earlier ones.
NewThread(pc, tasks) == [pc |-> pc, tasks |-> tasks, local |-> <<>>]

NewClient(calls) ==
  LET script == SelectSeq(Calls, LAMBDA c : c \in calls)
  IN NewThread([i \in 1..Len(script) |-> IF script[i] \in Tasks THEN "Execute" ELSE script[i]],
               SelectSeq(script, LAMBDA c : c \in Tasks))

At(t) == IF thread[t].pc = <<>> THEN "Done" ELSE Head(thread[t].pc)
Task(t) == Head(thread[t].tasks)
Local(t) == thread[t].local

\* The step ends: t goes on with the actions `next`, and then with what it had left to do.
Moved(t, next, tasks, local) ==
  [pc |-> next \o Tail(thread[t].pc), tasks |-> tasks, local |-> local]
Move(t, next, tasks, local) == thread' = [thread EXCEPT ![t] = Moved(t, next, tasks, local)]
GotoWith(t, next, local) == Move(t, next, thread[t].tasks, local)
Goto(t, next) == GotoWith(t, next, <<>>)
Return(t) == Goto(t, <<>>)

\* A critical section of one step only needs CanLock.
CanLock(t) == IF mainLock = <<>> THEN TRUE ELSE Head(mainLock) = t
Lock(t) == CanLock(t) /\ mainLock' = Append(mainLock, t)
Unlock == mainLock' = Tail(mainLock)

\* A worker's own lock is held before it starts and while it runs a task.
IsUnstarted(w) == At(w) = "RunWorker"
IsBusy(w) == At(w) \in {"RunTaskClearInterrupt", "RunTaskRecheck", "RunTaskBody"}
IsIdle(w) == ~IsUnstarted(w) /\ ~IsBusy(w)

Init ==
  /\ ctl = [state |-> "RUNNING", count |-> 0]
  /\ queue = <<>>
  /\ workers = <<>>
  /\ mainLock = <<>>
  /\ interrupted = {}
  /\ fate = [task \in Tasks |-> "none"]
  /\ thread = [t \in Threads |-> NewClient(IF t = "A" THEN A ELSE IF t = "B" THEN B ELSE {})]
  /\ history = [legal |-> TRUE, coreKept |-> TRUE, late |-> {}]

-----------------------------------------------------------------------------
(* execute: start a core worker, else queue the task, else start an extra worker, else reject *)

OfferIfRunning(t) == Goto(t, IF IsRunning(ctl) THEN <<"ExecuteOffer">> ELSE <<"Reject">>)

Execute(t) ==
  /\ IF ctl.count < Core THEN Goto(t, <<"AddCoreWorker">>) ELSE OfferIfRunning(t)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

ExecuteReload(t) ==
  /\ OfferIfRunning(t)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

ExecuteOffer(t) ==
  /\ IF Len(queue) < Capacity
     THEN /\ queue' = Append(queue, Task(t))
          /\ Move(t, <<"ExecuteRecheck">>, Tail(thread[t].tasks), [task |-> Task(t)])
     ELSE Goto(t, <<"AddExtraWorker">>) /\ UNCHANGED queue
  /\ UNCHANGED <<ctl, workers, mainLock, interrupted, fate>>

WorkerIfNone(count) ==
  IF count = 0 /\ Bug # "NoWorkerAfterOffer" THEN <<"AddIdleWorker">> ELSE <<>>

\* Since ctl was read, the pool may have shut down or lost its last worker.
ExecuteRecheck(t) ==
  /\ IF ~IsRunning(ctl) /\ Bug # "NoRecheck"
     THEN GotoWith(t, <<"TakeBack">>, [task |-> Local(t).task, count |-> ctl.count])
     ELSE Goto(t, WorkerIfNone(ctl.count))
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

TakeBack(t) ==
  /\ queue' = Without(queue, Local(t).task)
  /\ IF Local(t).task \in Elements(queue)
     THEN Move(t, <<"TryTerminate", "Reject">>, <<Local(t).task>> \o thread[t].tasks, <<>>)
     ELSE Goto(t, <<"TryTerminate">> \o WorkerIfNone(Local(t).count))
  /\ UNCHANGED <<ctl, workers, mainLock, interrupted, fate>>

Reject(t) ==
  /\ fate' = [fate EXCEPT ![Task(t)] = "rejected"]
  /\ Move(t, <<>>, Tail(thread[t].tasks), <<>>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted>>

-----------------------------------------------------------------------------
(* add_worker: take a place in the count, then join the list, or give the place back *)

\* A "core" or "extra" worker brings a first task; an "idle" one comes to serve the queue.
IfRefused(kind) ==
  IF kind = "core" THEN <<"ExecuteReload">> ELSE IF kind = "extra" THEN <<"Reject">> ELSE <<>>

Admits(kind) == IsRunning(ctl) \/ (ctl.state = "SHUTDOWN" /\ kind = "idle")

Reserve(t, kind) == ctl' = Plus(1) /\ GotoWith(t, <<"EnlistWorker">>, [kind |-> kind])

\* A compare-and-set loop that reads nothing but ctl is one step.
ReserveWorker(t, kind, limit) ==
  /\ IF ~Admits(kind) \/ ctl.count >= limit THEN Goto(t, IfRefused(kind)) /\ UNCHANGED ctl
     ELSE IF IsRunning(ctl) THEN Reserve(t, kind)
     ELSE GotoWith(t, <<"ReserveWorkerQueue">>, [seen |-> ctl]) /\ UNCHANGED ctl
  /\ UNCHANGED <<queue, workers, mainLock, interrupted, fate>>

AddCoreWorker(t) == ReserveWorker(t, "core", Core)
AddExtraWorker(t) == ReserveWorker(t, "extra", Max)
AddIdleWorker(t) == ReserveWorker(t, "idle", Max)

\* After shutdown() a new worker is good only for emptying the queue.
ReserveWorkerQueue(t) ==
  /\ IF queue = <<>> THEN Return(t) ELSE GotoWith(t, <<"ReserveWorkerCas">>, Local(t))
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

ReserveWorkerCas(t) ==
  /\ IF ctl = Local(t).seen THEN Reserve(t, "idle")
     ELSE Goto(t, <<"AddIdleWorker">>) /\ UNCHANGED ctl
  /\ UNCHANGED <<queue, workers, mainLock, interrupted, fate>>

FreeName(t) == Head(SelectSeq(WorkerNames, LAMBDA w : w \in Workers /\ (w = t \/ At(w) = "Done")))

StartWorker(t, w, handed) ==
  /\ workers' = Append(workers, w)
  /\ thread' = [u \in Threads |->
       IF u = w THEN NewThread(<<"RunWorker">>, SubSeq(thread[t].tasks, 1, handed))
       ELSE IF u = t
       THEN Moved(t, <<>>, SubSeq(thread[t].tasks, handed + 1, Len(thread[t].tasks)), <<>>)
       ELSE thread[u]]

\* Departure 1: the JDK has no ServeOrphanedQueue.
RollBack ==
  <<"AddWorkerFailed", "TryTerminate", "UnlockMain">>
    \o (IF Bug = "JdkHang" THEN <<>> ELSE <<"ServeOrphanedQueue">>)

\* A shutdown since the reservation has not seen this worker.
EnlistWorker(t) ==
  /\ CanLock(t)
  /\ IF Admits(Local(t).kind)
     THEN StartWorker(t, FreeName(t), IF Local(t).kind = "idle" THEN 0 ELSE 1)
     ELSE Goto(t, RollBack \o IfRefused(Local(t).kind)) /\ UNCHANGED workers
  /\ UNCHANGED <<ctl, queue, mainLock, interrupted, fate>>

AddWorkerFailed(t) ==
  /\ Lock(t)
  /\ ctl' = IF Bug = "NoRollback" THEN ctl ELSE Plus(-1)
  /\ Return(t)
  /\ UNCHANGED <<queue, workers, interrupted, fate>>

UnlockMain(t) ==
  /\ Unlock
  /\ Return(t)
  /\ UNCHANGED <<ctl, queue, workers, interrupted, fate>>

\* Others may have queued tasks on the strength of the place that was given back.
ServeOrphanedQueue(t) ==
  /\ Goto(t, IF ~IsStopping(ctl) /\ ctl.count = 0 THEN <<"AddWorkerIfQueued">> ELSE <<>>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

AddWorkerIfQueued(t) ==
  /\ Goto(t, IF queue = <<>> THEN <<>> ELSE <<"AddIdleWorker">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

-----------------------------------------------------------------------------
(* run_worker and run_task *)

RunWorker(w) ==
  /\ IF thread[w].tasks = <<>> THEN GotoWith(w, <<"GetTask">>, [timedOut |-> FALSE])
     ELSE Goto(w, <<"RunTask">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

InterruptIfStopping(w) ==
  interrupted' = IF IsStopping(ctl) /\ Bug # "NoSelfInterrupt" THEN interrupted \cup {w}
                 ELSE interrupted

\* A task starts interrupted if, and only if, the pool is stopping.
RunTask(w) ==
  /\ InterruptIfStopping(w)
  /\ IF IsStopping(ctl) /\ Bug = "DropUnderStop" THEN Move(w, <<"RunWorker">>, <<>>, <<>>)
     ELSE Goto(w, IF IsStopping(ctl) THEN <<"RunTaskBody">> ELSE <<"RunTaskClearInterrupt">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

RunTaskClearInterrupt(w) ==
  /\ interrupted' = interrupted \ {w}
  /\ Goto(w, IF w \in interrupted THEN <<"RunTaskRecheck">> ELSE <<"RunTaskBody">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

\* The interrupt just cleared may have been shutdown_now's.
RunTaskRecheck(w) ==
  /\ InterruptIfStopping(w)
  /\ Goto(w, <<"RunTaskBody">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

AwaitsInterrupt(w) == Task(w) \in Waiting /\ w \notin interrupted

RunTaskBody(w) ==
  /\ ~AwaitsInterrupt(w)
  /\ fate' = [fate EXCEPT ![Task(w)] = IF Task(w) \in Throwing THEN "threw" ELSE "ran"]
  /\ IF Task(w) \in Throwing THEN Move(w, <<"ProcessWorkerExitAbrupt">>, <<>>, <<>>)
     ELSE Move(w, <<"GetTask">>, <<>>, [timedOut |-> FALSE])
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted>>

-----------------------------------------------------------------------------
(* get_task: return a task, or take the worker off the count *)

IsTimed(c) == CoreTimeOut \/ c.count > Core

WaitOrExpire(w, c) ==
  IF ~(IsTimed(c) /\ Local(w).timedOut) THEN GotoWith(w, <<"Take">>, [timed |-> IsTimed(c)])
  ELSE GotoWith(w, IF c.count > 1 THEN <<"GetTaskExpire">> ELSE <<"GetTaskLastWorker">>,
                [seen |-> c])

GetTask(w) ==
  /\ IF IsStopping(ctl) THEN Goto(w, <<"GetTaskLeave">>)
     ELSE IF IsRunning(ctl) THEN WaitOrExpire(w, ctl)
     ELSE GotoWith(w, <<"GetTaskQueue">>, [timedOut |-> Local(w).timedOut, seen |-> ctl])
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

GetTaskQueue(w) ==
  /\ IF queue = <<>> \/ Bug = "LeaveOnShutdown" THEN Goto(w, <<"GetTaskLeave">>)
     ELSE WaitOrExpire(w, Local(w).seen)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

\* The last worker stays while a task is queued.
GetTaskLastWorker(w) ==
  /\ IF queue = <<>> THEN GotoWith(w, <<"GetTaskExpire">>, Local(w))
     ELSE GotoWith(w, <<"Take">>, [timed |-> TRUE])
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

Leave(w, replacement) ==
  /\ ctl' = Plus(-1)
  /\ Goto(w, <<"RetireWorker", "TryTerminate", replacement>>)

GetTaskLeave(w) ==
  /\ Leave(w, "ReplaceIfNeeded")
  /\ UNCHANGED <<queue, workers, mainLock, interrupted, fate>>

\* Of several workers that saw the same count, only one may leave.
GetTaskExpire(w) ==
  /\ IF ctl = Local(w).seen \/ Bug = "ExpireWithoutCas" THEN Leave(w, "ReplaceIfNeeded")
     ELSE GotoWith(w, <<"GetTask">>, [timedOut |-> TRUE]) /\ UNCHANGED ctl
  /\ UNCHANGED <<queue, workers, mainLock, interrupted, fate>>

AwaitsTask(w) == queue = <<>> /\ w \notin interrupted

Take(w) ==
  /\ ~AwaitsTask(w)
  /\ interrupted' = interrupted \ {w}
  /\ IF w \in interrupted THEN GotoWith(w, <<"GetTask">>, [timedOut |-> FALSE]) /\ UNCHANGED queue
     ELSE queue' = Tail(queue) /\ Move(w, <<"RunTask">>, <<Head(queue)>>, <<>>)
  /\ UNCHANGED <<ctl, workers, mainLock, fate>>

TimeOut(w) ==
  /\ KeepAlive /\ At(w) = "Take"
  /\ Local(w).timed /\ queue = <<>>
  /\ GotoWith(w, <<"GetTask">>, [timedOut |-> TRUE])
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate, history>>

-----------------------------------------------------------------------------
(* process_worker_exit: leave the list, try to terminate, and see to a successor *)

ProcessWorkerExitAbrupt(w) ==
  /\ Leave(w, "Replace")
  /\ UNCHANGED <<queue, workers, mainLock, interrupted, fate>>

RetireWorker(w) ==
  /\ CanLock(w)
  /\ workers' = Without(workers, w)
  /\ interrupted' = interrupted \ {w}
  /\ Return(w)
  /\ UNCHANGED <<ctl, queue, mainLock, fate>>

Replace(w) ==
  /\ Goto(w, IF IsStopping(ctl) \/ Bug = "NoReplacement" THEN <<>> ELSE <<"AddIdleWorker">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

\* A task may have been queued while this worker still counted.
ReplaceIfNeeded(w) ==
  /\ Goto(w, IF IsStopping(ctl) THEN <<>>
             ELSE IF ~CoreTimeOut /\ ctl.count < Core THEN <<"AddIdleWorker">>
             ELSE IF ctl.count = 0 /\ Bug # "ExitIgnoresQueue" THEN <<"AddWorkerIfQueued">>
             ELSE <<>>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

-----------------------------------------------------------------------------
(* try_terminate *)

WakeOrTidy(t, c) ==
  IF c.count = 0 THEN GotoWith(t, <<"TryTerminateCas">>, [seen |-> c])
  ELSE Goto(t, IF Bug = "NoWakeUpChain" THEN <<>> ELSE <<"InterruptOneIdleWorker">>)

TryTerminate(t) ==
  /\ IF ctl.state = "SHUTDOWN" THEN GotoWith(t, <<"TryTerminateQueue">>, [seen |-> ctl])
     ELSE IF ctl.state = "STOP" THEN WakeOrTidy(t, ctl)
     ELSE Return(t)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

TryTerminateQueue(t) ==
  /\ IF queue = <<>> THEN WakeOrTidy(t, Local(t).seen) ELSE Return(t)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

\* A worker may have blocked on the queue since shutdown(). Each that leaves wakes the next.
InterruptOneIdleWorker(t) ==
  /\ CanLock(t)
  /\ interrupted' = IF workers = <<>> THEN interrupted
                    ELSE interrupted \cup {w \in {Head(workers)} : IsIdle(w)}
  /\ Return(t)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

TryTerminateCas(t) ==
  /\ IF ctl = Local(t).seen
     THEN Lock(t) /\ ctl' = Become("TIDYING") /\ Goto(t, <<"Terminated">>)
     ELSE CanLock(t) /\ Goto(t, <<"TryTerminate">>) /\ UNCHANGED <<ctl, mainLock>>
  /\ UNCHANGED <<queue, workers, interrupted, fate>>

Terminated(t) ==
  /\ ctl' = [state |-> "TERMINATED", count |-> 0]
  /\ Unlock
  /\ Return(t)
  /\ UNCHANGED <<queue, workers, interrupted, fate>>

-----------------------------------------------------------------------------
(* shutdown and shutdown_now *)

\* Takes `action` once for each worker in `list`, and then `after`.
ForEach(t, list, action, after) ==
  IF list = <<>> THEN Goto(t, after) ELSE GotoWith(t, <<action>> \o after, [rest |-> list])

Shutdown(t) ==
  /\ Lock(t)
  /\ ctl' = IF IsRunning(ctl) \/ Bug = "ShutdownAfterStop" THEN Become("SHUTDOWN") ELSE ctl
  /\ ForEach(t, workers, "InterruptIdleWorker", <<"UnlockMain", "TryTerminate">>)
  /\ UNCHANGED <<queue, workers, interrupted, fate>>

InterruptIdleWorker(t) ==
  /\ interrupted' = interrupted \cup {w \in {Head(Local(t).rest)} : IsIdle(w)}
  /\ ForEach(t, Tail(Local(t).rest), "InterruptIdleWorker", <<>>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

ShutdownNow(t) ==
  /\ Lock(t)
  /\ ctl' = IF IsStopping(ctl) THEN ctl ELSE Become("STOP")
  /\ ForEach(t, workers, "InterruptWorker", <<"DrainQueue", "TryTerminate">>)
  /\ UNCHANGED <<queue, workers, interrupted, fate>>

InterruptWorker(t) ==
  /\ interrupted' = interrupted \cup {w \in {Head(Local(t).rest)} : ~IsUnstarted(w)}
  /\ ForEach(t, Tail(Local(t).rest), "InterruptWorker", <<>>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, fate>>

HandBack(tasks) ==
  /\ fate' = [task \in Tasks |-> IF task \in tasks THEN "returned" ELSE fate[task]]
  /\ queue' = SelectSeq(queue, LAMBDA task : task \notin tasks)

DrainQueue(t) ==
  /\ HandBack(Elements(queue))
  /\ Goto(t, <<"DrainQueueAgain">>)
  /\ UNCHANGED <<ctl, workers, mainLock, interrupted>>

\* The second pass is meant for queues that hold tasks back, but it also finds late offers.
DrainQueueAgain(t) ==
  /\ ForEach(t, queue, "DrainQueueRemove", <<"UnlockMain">>)
  /\ UNCHANGED <<ctl, queue, workers, mainLock, interrupted, fate>>

DrainQueueRemove(t) ==
  /\ HandBack({Head(Local(t).rest)} \cap Elements(queue))
  /\ ForEach(t, Tail(Local(t).rest), "DrainQueueRemove", <<>>)
  /\ UNCHANGED <<ctl, workers, mainLock, interrupted>>

-----------------------------------------------------------------------------
(* The specification *)

Rank(c) ==
  CASE c.state = "RUNNING" -> 0 [] c.state = "SHUTDOWN" -> 1 [] c.state = "STOP" -> 2
    [] c.state = "TIDYING" -> 3 [] c.state = "TERMINATED" -> 4

\* legal: the run state has never gone back. coreKept: no time-out has cut into the core.
\* late: tasks that were submitted after a shutdown and have not been rejected yet.
Observe(t, action) ==
  history' =
    [legal |-> history.legal /\ Rank(ctl') >= Rank(ctl),
     coreKept |-> history.coreKept /\ ~(action = "GetTaskExpire" /\ ~CoreTimeOut
                                          /\ ctl'.count < ctl.count /\ ctl'.count < Core),
     late |-> IF action = "Execute" /\ ~IsRunning(ctl) THEN history.late \cup {Task(t)}
              ELSE IF action = "Reject" THEN history.late \ {Task(t)}
              ELSE history.late]

\* Step takes no parameter because tla-checker copies an operator for each call that has one.
Step ==
  \E t \in Threads : \E action \in {At(t)} \ {"Done"} :
    /\ (CASE action = "Execute" -> Execute(t)
          [] action = "ExecuteReload" -> ExecuteReload(t)
          [] action = "ExecuteOffer" -> ExecuteOffer(t)
          [] action = "ExecuteRecheck" -> ExecuteRecheck(t)
          [] action = "TakeBack" -> TakeBack(t)
          [] action = "Reject" -> Reject(t)
          [] action = "AddCoreWorker" -> AddCoreWorker(t)
          [] action = "AddExtraWorker" -> AddExtraWorker(t)
          [] action = "AddIdleWorker" -> AddIdleWorker(t)
          [] action = "ReserveWorkerQueue" -> ReserveWorkerQueue(t)
          [] action = "ReserveWorkerCas" -> ReserveWorkerCas(t)
          [] action = "EnlistWorker" -> EnlistWorker(t)
          [] action = "AddWorkerFailed" -> AddWorkerFailed(t)
          [] action = "UnlockMain" -> UnlockMain(t)
          [] action = "ServeOrphanedQueue" -> ServeOrphanedQueue(t)
          [] action = "AddWorkerIfQueued" -> AddWorkerIfQueued(t)
          [] action = "RunWorker" -> RunWorker(t)
          [] action = "RunTask" -> RunTask(t)
          [] action = "RunTaskClearInterrupt" -> RunTaskClearInterrupt(t)
          [] action = "RunTaskRecheck" -> RunTaskRecheck(t)
          [] action = "RunTaskBody" -> RunTaskBody(t)
          [] action = "GetTask" -> GetTask(t)
          [] action = "GetTaskQueue" -> GetTaskQueue(t)
          [] action = "GetTaskLastWorker" -> GetTaskLastWorker(t)
          [] action = "GetTaskLeave" -> GetTaskLeave(t)
          [] action = "GetTaskExpire" -> GetTaskExpire(t)
          [] action = "Take" -> Take(t)
          [] action = "ProcessWorkerExitAbrupt" -> ProcessWorkerExitAbrupt(t)
          [] action = "RetireWorker" -> RetireWorker(t)
          [] action = "Replace" -> Replace(t)
          [] action = "ReplaceIfNeeded" -> ReplaceIfNeeded(t)
          [] action = "TryTerminate" -> TryTerminate(t)
          [] action = "TryTerminateQueue" -> TryTerminateQueue(t)
          [] action = "InterruptOneIdleWorker" -> InterruptOneIdleWorker(t)
          [] action = "TryTerminateCas" -> TryTerminateCas(t)
          [] action = "Terminated" -> Terminated(t)
          [] action = "Shutdown" -> Shutdown(t)
          [] action = "InterruptIdleWorker" -> InterruptIdleWorker(t)
          [] action = "ShutdownNow" -> ShutdownNow(t)
          [] action = "InterruptWorker" -> InterruptWorker(t)
          [] action = "DrainQueue" -> DrainQueue(t)
          [] action = "DrainQueueAgain" -> DrainQueueAgain(t)
          [] action = "DrainQueueRemove" -> DrainQueueRemove(t))
    /\ Observe(t, action)

Next == Step \/ (\E w \in Workers : TimeOut(w))

\* The weakest fairness: if some thread can move, one does. Time-outs are not fair, so one that
\* merely could fire excuses no lost wake-up.
Spec == Init /\ [][Next]_vars /\ WF_vars(Step)

-----------------------------------------------------------------------------
(* Invariants *)

IsResting(t) ==
  \/ At(t) = "Done"
  \/ (At(t) = "Take" /\ AwaitsTask(t))
  \/ (At(t) = "RunTaskBody" /\ AwaitsInterrupt(t))

AtRest == \A t \in Threads : IsResting(t)

CtlTransitions == history.legal /\ ((Rank(ctl) >= 3) => (ctl.count = 0))

\* From its reservation to its decrement, a place belongs to one thread.
HoldsPlace(t) ==
  \/ At(t) \in {"EnlistWorker", "AddWorkerFailed"}
  \/ (t \in Elements(workers) /\ At(t) # "RetireWorker")

WorkerCount == ctl.count = Cardinality({t \in Threads : HoldsPlace(t)}) /\ ctl.count <= Max

CoreKept == history.coreKept

Holders(task) == {t \in Threads : task \in Elements(thread[t].tasks)}

\* A task is always in exactly one place: with a thread, in the queue, or at its fate.
TaskFate ==
  /\ \A task \in Tasks :
       Cardinality(Holders(task)) + (Len(queue) - Len(Without(queue, task)))
         + (IF fate[task] = "none" THEN 0 ELSE 1) = 1
  /\ \A task \in history.late : Holders(task) \cap Clients # {}

NoStrandedTask == (AtRest /\ queue # <<>>) => (workers # <<>>)

Running == {w \in Workers : At(w) = "RunTaskBody"}

Termination ==
  /\ ((Rank(ctl) >= 3) => (\A w \in Workers : thread[w].tasks = <<>>))
  /\ ((AtRest /\ ~IsRunning(ctl) /\ Running = {}) => (ctl.state = "TERMINATED"))

Interrupts ==
  IF ~IsStopping(ctl) THEN Running \cap interrupted = {}
  ELSE (Running \subseteq interrupted) \/ (\E t \in Clients : At(t) = "InterruptWorker")

\* Only a worker of a running pool may wait for good, and only for the next task.
NoDeadlock ==
  /\ (AtRest => (\A t \in Threads : At(t) = "Done" \/ (At(t) = "Take" /\ IsRunning(ctl))))
  /\ ((mainLock # <<>>) => (~IsResting(Head(mainLock))))

-----------------------------------------------------------------------------
(* Liveness *)

EveryTaskMeetsAFate == <>[](\A task \in Tasks : fate[task] # "none")

ShutdownTerminates == <>[](ctl.state \in {"RUNNING", "TERMINATED"})

NoLivelock == <>[](AtRest)
=============================================================================
