import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/** Knows why each thread waits, and so when all are at rest. Its lock guards its actors too. */
final class Monitor {
  final class Actor extends Thread {
    final Runnable body;
    final Semaphore resumed = new Semaphore(0);
    BooleanSupplier stillBlocked; // null outside a blocking call
    boolean interruptPending, expired;
    long deadline = Long.MAX_VALUE;
    String pausedAt, lastPoint = "";

    Actor(String name, Runnable body) {
      super(name);
      this.body = body;
      setDaemon(true);
      synchronized (Monitor.this) { actors.add(this); }
    }

    @Override public void run() {
      try {
        body.run();
      } catch (RuntimeException | Error uncaught) {
        log("uncaught");
      }
      synchronized (Monitor.this) { actors.remove(this); Monitor.this.notify(); }
    }

    // A blocking call clears the flag some time before it returns, so the flag cannot tell.
    @Override public void interrupt() {
      synchronized (Monitor.this) { interruptPending = true; super.interrupt(); }
    }

    void expire() { expired = true; super.interrupt(); }

    boolean waits() { return stillBlocked != null && !interruptPending && !expired; }

    boolean atRest() {
      return pausedAt != null || (waits() ? stillBlocked.getAsBoolean() : getState() == State.NEW);
    }
  }

  final List<Actor> actors = new ArrayList<>();
  private List<String> events = new ArrayList<>();
  private volatile boolean pausing;
  volatile boolean abandoned;
  long now;

  Monitor(boolean pausing) { this.pausing = pausing; }

  /** Null on the thread that reads the requests. */
  static Actor self() { return Thread.currentThread() instanceof Actor actor ? actor : null; }

  synchronized void log(String event) { events.add(event); }

  /** Makes a call that cannot return while `stillBlocked` holds, unless it is interrupted. */
  <T> T block(BooleanSupplier stillBlocked, Callable<T> call) throws Exception {
    Actor me = self();
    synchronized (this) {
      me.stillBlocked = stillBlocked;
      me.interruptPending = me.isInterrupted();
      if (abandoned) me.interrupt();
      if (me.atRest()) notify();
    }
    try {
      return call.call();
    } finally {
      synchronized (this) { me.stillBlocked = null; }
    }
  }

  void pause(String point) {
    Actor me = self();
    if (me == null || !pausing) return;
    synchronized (this) {
      if (!pausing) return;
      me.pausedAt = me.lastPoint = point;
      notify();
    }
    me.resumed.acquireUninterruptibly();
  }

  synchronized void resume(String name) {
    for (Actor actor : actors) {
      if (actor.pausedAt == null || !actor.getName().equals(name)) continue;
      actor.pausedAt = null;
      actor.resumed.release();
    }
  }

  synchronized void advance(int seconds) {
    now += seconds;
    for (Actor actor : actors) if (actor.deadline <= now) actor.expire();
  }

  /** Returns the reply's "events" and "paused". */
  synchronized Map<String, Object> awaitRest() throws InterruptedException {
    while (!actors.stream().allMatch(Actor::atRest)) wait();
    Map<String, String> paused = new HashMap<>();
    for (Actor actor : actors)
      if (actor.pausedAt != null) paused.put(actor.getName(), actor.pausedAt);
    Map<String, Object> reply = new HashMap<>(Map.of("events", events, "paused", paused));
    events = new ArrayList<>();
    return reply;
  }

  synchronized void abandon() {
    abandoned = true;
    pausing = false;
    for (Actor actor : actors) { actor.resumed.release(); actor.interrupt(); }
  }
}
