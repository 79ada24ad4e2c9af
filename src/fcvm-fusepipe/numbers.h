/*
 * The inode numbers of a copy. A clone's processes know its files by the numbers that the originals
 * had: SQLite, for one, stops writing to a database whose number has changed.
 */
#pragma once

#include "core/error.h"

/* While the copy is made. */
void numbers_add(uint64_t real, uint64_t shown);
int numbers_save(int fd, struct fcvm_error *err);

int numbers_load(int fd, struct fcvm_error *err);

/* A file that is newer than the copy gets a number above all of the originals'. */
uint64_t numbers_show(uint64_t real);
