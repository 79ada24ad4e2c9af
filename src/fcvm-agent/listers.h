/*
 * Threads that list a volume's directories, only so that the kernel caches their files. A program
 * may work through many directories at once, and one thread would fall behind it.
 */
#pragma once

/* The path is from `root`, which is the same each time. If too many are waiting, it is dropped. */
void listers_add(int root, const char *path);
