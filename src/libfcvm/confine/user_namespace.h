#pragma once

/*
 * Makes the namespaces of `flags` under a new user namespace. The user keeps their own ids, so a
 * program that they execute has no capabilities and finds its files. Returns a negative errno,
 * and changes nothing, where the host allows no such thing.
 */
int fcvm_unshare_as_user(int flags);
