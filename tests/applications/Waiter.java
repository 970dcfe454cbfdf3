// SPDX-License-Identifier: GPL-2.0-or-later
// Waits and computes in known places, for the tests of stacks.
import java.io.FileInputStream;
import java.io.IOException;

public class Waiter {
    static volatile long total;

    static int readLedger(boolean waits) throws IOException {
        if (waits || total == -1)
            return new FileInputStream("fifo").read();
        return 0;
    }

    static void postEntry(boolean waits) throws IOException {
        total += readLedger(waits);
    }

    static void save(boolean waits) throws IOException {
        postEntry(waits);
    }

    static long mix(long value) {
        for (long i = 0; i < 1_000_000; i++)
            value = value * 31 + (value >>> 7);
        return value;
    }

    static void compute() {
        for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end;)
            total += mix(total);
    }

    static void collect() {
        Object[] live = new Object[1_000_000];

        for (int i = 0; i < live.length; i++)
            live[i] = new int[2];
        for (int i = 0; i < 20; i++)
            System.gc();
        total += live.length;
    }

    public static void main(String[] arguments) throws Exception {
        Thread saver = new Thread(() -> {
            try {
                if (arguments[0].equals("compute"))
                    compute();
                else if (arguments[0].equals("collect"))
                    collect();
                else
                    save(true);
            } catch (IOException error) {
                throw new RuntimeException(error);
            }
        }, "saver");

        saver.start();
        saver.join();
    }
}
