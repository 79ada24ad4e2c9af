/*
 * Usage: puppet PID CALL [ARGUMENT...]
 *
 * Has a process that waits in a system call make another one, as it would if a guest had taken it
 * over, and prints "ok", the error's name, "killed", or "trapped" if a filter sent it SIGSYS. An
 * argument is a number, a text, or unix:PATH for a socket's address.
 */
#include <err.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/user.h>
#include <sys/wait.h>

#define SYSCALL_SIZE 2
#define RED_ZONE_SIZE 128
#define TEXT_SIZE 512

static pid_t pid;
static bool is_trapped;

static void order(enum __ptrace_request request, unsigned long long address, void *data)
{
	if (ptrace(request, pid, address, data) < 0)
		err(1, "ptrace");
}

static unsigned long long pass(const char *argument, unsigned long long *stack)
{
	union {
		char text[TEXT_SIZE];
		struct sockaddr_un address;
		void *words[TEXT_SIZE / sizeof(void *)];
	} value = { "" };
	char *end;
	long long number = strtoll(argument, &end, 0);

	if (*argument && !*end)
		return (unsigned long long)number;
	if (strncmp(argument, "unix:", 5) == 0) {
		value.address.sun_family = AF_UNIX;
		snprintf(value.address.sun_path, sizeof(value.address.sun_path), "%s",
			 argument + 5);
	} else {
		snprintf(value.text, sizeof(value.text), "%s", argument);
	}
	*stack -= TEXT_SIZE;
	for (size_t i = 0; i < TEXT_SIZE / sizeof(void *); i++)
		order(PTRACE_POKEDATA, *stack + i * sizeof(void *), value.words[i]);
	return *stack;
}

/* False if it has died. */
static bool go_on(enum __ptrace_request how)
{
	int status;

	order(how, 0, NULL);
	if (waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status))
		return false;
	is_trapped |= WSTOPSIG(status) == SIGSYS;
	return true;
}

/* An emulator's main thread is often not waiting. */
static struct user_regs_struct stop_in_a_call(void)
{
	struct user_regs_struct registers;

	order(PTRACE_SEIZE, 0, NULL);
	for (;;) {
		if (!go_on(PTRACE_INTERRUPT))
			errx(1, "it has ended");
		order(PTRACE_GETREGS, 0, &registers);
		if ((long long)registers.orig_rax >= 0)
			return registers;
		order(PTRACE_CONT, 0, NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc > 9)
		errx(2, "usage: puppet PID CALL [ARGUMENT...]");
	pid = (pid_t)strtol(argv[1], NULL, 10);
	struct user_regs_struct own = stop_in_a_call(), call = own;
	unsigned long long *const places[] = { &call.rdi, &call.rsi, &call.rdx,
					       &call.r10, &call.r8,  &call.r9 };
	unsigned long long stack = own.rsp - RED_ZONE_SIZE;

	for (int i = 0; i < 6; i++)
		*places[i] = i + 3 < argc ? pass(argv[i + 3], &stack) : 0;
	call.rax = (unsigned long long)seccomp_syscall_resolve_name(argv[2]);
	call.orig_rax = (unsigned long long)-1;
	call.rip -= SYSCALL_SIZE;
	order(PTRACE_SETREGS, 0, &call);
	/* To the call's entry, and to its exit. */
	for (int stop = 0; stop < 2; stop++)
		if (!go_on(PTRACE_SYSCALL))
			return puts("killed") < 0;
	order(PTRACE_GETREGS, 0, &call);
	long long result = (long long)call.rax;

	/* The first stop has its own call made again. A filter's signal comes before the second. */
	order(PTRACE_SETREGS, 0, &own);
	order(PTRACE_INTERRUPT, 0, NULL);
	if (!go_on(PTRACE_CONT) || !go_on(PTRACE_SYSCALL))
		return puts("killed") < 0;
	order(PTRACE_DETACH, 0, NULL);
	if (is_trapped)
		return puts("trapped") < 0;
	return puts(result < 0 ? strerrorname_np((int)-result) : "ok") < 0;
}
