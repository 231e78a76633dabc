import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java ScheduledIntoTerminated.java`. Exits 0 if this JDK's schedule returns a future that
 * never completes, since the pool terminates over its task. The overrides behave as the
 * originals do, and only hold their callers at the right moments.
 */
public final class ScheduledIntoTerminated {
  public static void main(String[] arguments) throws Exception {
    var sawRunning = new CompletableFuture<Void>();
    var holdsMainLock = new CompletableFuture<Void>();
    var sawEmptyQueue = new CompletableFuture<Void>();
    var isQueued = new CompletableFuture<Void>();
    var purgeIsOver = new CompletableFuture<Void>();
    var pool = new ScheduledThreadPoolExecutor(1) {
      @Override public boolean isShutdown() {
        boolean answer = super.isShutdown();
        if (sawRunning.complete(null)) sawEmptyQueue.join();
        return answer;
      }

      // schedule's recheck asks whether the task is periodic once it has read the run state.
      @Override @SuppressWarnings("unchecked")
      protected <V> RunnableScheduledFuture<V> decorateTask(
          Runnable runnable, RunnableScheduledFuture<V> task) {
        InvocationHandler forward = (proxy, method, given) -> {
          if (method.getName().equals("isPeriodic") && isQueued.complete(null)) purgeIsOver.join();
          return method.invoke(task, given);
        };
        return (RunnableScheduledFuture<V>) Proxy.newProxyInstance(
            null, new Class<?>[] {RunnableScheduledFuture.class}, forward);
      }

      @Override public boolean getExecuteExistingDelayedTasksAfterShutdownPolicy() {
        holdsMainLock.complete(null);
        isQueued.join();
        return super.getExecuteExistingDelayedTasksAfterShutdownPolicy();
      }
    };

    var scheduled = new CompletableFuture<Future<?>>();
    new Thread(() -> {
      try {
        scheduled.complete(pool.schedule(() -> {}, 1, TimeUnit.MILLISECONDS));
      } catch (RejectedExecutionException right) {
        scheduled.complete(CompletableFuture.failedFuture(right));
      }
    }).start();
    sawRunning.join();
    new Thread(pool::shutdown).start();
    holdsMainLock.join();

    // Any caller of tryTerminate will do. This one finds the queue empty, and waits for the lock.
    Thread purger = new Thread(pool::purge);
    purger.start();
    while (purger.isAlive() && purger.getState() != Thread.State.WAITING) Thread.yield();
    sawEmptyQueue.complete(null);
    purger.join();
    purgeIsOver.complete(null);

    Future<?> future = scheduled.join();
    boolean hangs = pool.awaitTermination(1, TimeUnit.SECONDS) && !future.isDone();
    System.out.printf("Java %s %s: %s%n", Runtime.version(),
        hangs ? "terminates over the scheduled task" : "does not have this race", pool);
    System.exit(hangs ? 0 : 1);
  }
}
