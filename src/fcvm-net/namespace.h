/* The VM's network namespace, and the TAP device in it. */
#pragma once

#include "core/error.h"

#define TAP_DEVICE "tap0"

/* Fails, and says what to do, unless this user can make such a device. */
int namespace_check_tun(struct fcvm_error *err);

/* Moves this process into a new one, with all capabilities over it. */
int namespace_create(struct fcvm_error *err);

/* The device is left down. */
int namespace_add_tap(const char *name, struct fcvm_error *err);

/* Moves this process to where the process `pidfd` is. */
int namespace_join(int pidfd, struct fcvm_error *err);

bool kernel_setting_is(const char *path, uint8_t digit);

/* Writes a file under /proc/sys/net, in this process's namespace. */
int namespace_set(const char *setting, const char *value, struct fcvm_error *err);
int namespace_set_all(const char *const settings[][2], size_t count, struct fcvm_error *err);
