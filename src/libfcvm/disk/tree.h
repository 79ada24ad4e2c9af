#pragma once

/*
 * Like `rm -rf`, at any depth. Returns a negative errno on failure. Another process may be removing
 * the same tree, so what is missing counts as removed.
 */
int fcvm_remove_tree(int dirfd, const char *path);
