// SPDX-License-Identifier: GPL-2.0-or-later
/** Allocates 1 GiB in small arrays and 256 MiB in large ones. */
public class Allocate {
    static volatile Object kept;

    public static void main(String[] arguments) {
        for (int i = 0; i < 1 << 20; i++)
            kept = new byte[1024 - 16];
        for (int i = 0; i < 64; i++)
            kept = new byte[4 << 20];
    }
}
