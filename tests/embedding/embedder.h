/* The cases of the embedder, and what they share. */
#pragma once

#include <string.h>

#include <fcvm.h>

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define FINISH(op) fcvm_op_finish(op, FCVM_FOREVER, &err)
#define FAILS(result, code, part) EXPECT((result) == -(code) && strstr(err.message, part))

extern struct fcvm_host *host;
extern const char *argument;
extern _Thread_local struct fcvm_error err;
extern _Thread_local char printed[4096];

/* checks.c */
_Noreturn void fail(const char *file, int line, const char *condition);
const char *take_text(int fd);
int prints(struct fcvm_vm *vm, const char *const *options, const char *script,
	   const char *expected);
int record_has(const struct fcvm_vm *vm, const char *part);
struct fcvm_vm *idle(const char *const *options);
int lists(enum fcvm_listing listing, const char *const *options, const char *part);
int cause_of(struct fcvm_op *op);

/* lives.c */
void whole_life(void);
void whole_life_with_children_reaped(void);
void life_cycle(void);
void detached_vm_starts_again(void);
void claims(void);
void time_claim(void);
void take_over(void);
void die_with_two_vms(void);

/* failures.c */
void errors(void);
void causes_and_warnings(void);

/* concurrency.c */
void time_outs_and_polling(void);
void threads(void);

/* objects.c */
void pull(void);
void volumes(void);
void disk_volume(void);
void files_logs_and_listings(void);
void networks(void);

/* registries.c */
void images_in_a_registry(void);
void snapshots_in_a_registry(void);
void stalled_pull(void);

/* options.c */
void option_names(void);
void container_options(void);
void network_options(void);
