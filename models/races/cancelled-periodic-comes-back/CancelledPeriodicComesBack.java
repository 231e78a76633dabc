import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java CancelledPeriodicComesBack.java`. Exits 0 if this JDK queues a cancelled periodic
 * task again despite setRemoveOnCancelPolicy(true). The overrides only hold and watch the worker.
 */
public final class CancelledPeriodicComesBack {
  public static void main(String[] arguments) {
    var hasRun = new CompletableFuture<Void>();
    var isOnItsWayBack = new CompletableFuture<Void>();
    var isCancelled = new CompletableFuture<Void>();
    var workerIsDone = new CompletableFuture<Void>();
    var pool = new ScheduledThreadPoolExecutor(1) {
      @Override public boolean isShutdown() { // the worker asks before it queues the task again
        if (hasRun.isDone() && isOnItsWayBack.complete(null)) isCancelled.join();
        return super.isShutdown();
      }

      @Override protected void afterExecute(Runnable task, Throwable thrown) {
        workerIsDone.complete(null);
      }
    };
    pool.setRemoveOnCancelPolicy(true);

    Future<?> task = pool.scheduleAtFixedRate(() -> hasRun.complete(null), 0, 365, TimeUnit.DAYS);
    isOnItsWayBack.join();
    task.cancel(false);
    isCancelled.complete(null);
    workerIsDone.join();

    boolean stays = task.isCancelled() && pool.getQueue().contains(task);
    System.out.printf("Java %s %s: %s%n", Runtime.version(),
        stays ? "keeps the cancelled task for a year" : "does not have this race", pool);
    System.exit(stays ? 0 : 1);
  }
}
