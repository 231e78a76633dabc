import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Run with `java DiscardOldestHang.java`. Exits 0 if this JDK leaves a pool that is shut down, and
 * has no task, waiting forever. The queue does nothing but hold two calls at the right moments.
 */
public final class DiscardOldestHang {
  public static void main(String[] arguments) throws InterruptedException {
    var beforePoll = new CompletableFuture<Void>();
    var beforeTake = new CompletableFuture<Void>();
    var isShutDown = new CompletableFuture<Void>();
    var policyIsDone = new CompletableFuture<Void>();
    var queue = new ArrayBlockingQueue<Runnable>(1) {
      @Override public Runnable poll() {
        beforePoll.complete(null);
        beforeTake.join();
        return super.poll();
      }

      @Override public Runnable take() throws InterruptedException {
        beforeTake.complete(null);
        policyIsDone.join();
        return super.take();
      }
    };
    var pool = new ThreadPoolExecutor(
        1, 1, 0, TimeUnit.SECONDS, queue, new ThreadPoolExecutor.DiscardOldestPolicy());

    var isBusy = new CompletableFuture<Void>();
    pool.execute(() -> {
      isBusy.complete(null);
      isShutDown.join();
    });
    isBusy.join();
    pool.execute(() -> {}); // fills the queue
    Thread rival = new Thread(() -> pool.execute(() -> {}));
    rival.start();
    beforePoll.join(); // the policy has seen that the pool is running

    pool.shutdown();
    isShutDown.complete(null); // the worker sees the queued task, and so goes on to take()
    rival.join();
    policyIsDone.complete(null);

    boolean hangs = !pool.awaitTermination(1, TimeUnit.SECONDS) && queue.isEmpty();
    System.out.printf("Java %s %s: %s%n", Runtime.version(),
        hangs ? "never terminates" : "does not have this race", pool);
    System.exit(hangs ? 0 : 1);
  }
}
