#include "cli/keyboard.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ttydefaults.h>

#include "core/io.h"

#define DETACH_PREFIX CTRL('p')
#define DETACH_KEY CTRL('q')

int cli_keyboard_open(struct cli_keyboard *keyboard, bool may_detach, struct fcvm_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	*keyboard = (struct cli_keyboard){ STDIN_FILENO, ends[1], .may_detach = may_detach };
	return ends[0];
}

void cli_keyboard_close(struct cli_keyboard *keyboard)
{
	keyboard->terminal = -1;
	fcvm_close(&keyboard->relay);
	fcvm_buffer_free(&keyboard->typed);
}

static void take_key(struct cli_keyboard *keyboard, char key)
{
	if (keyboard->holds_prefix && key == DETACH_KEY) {
		keyboard->wants_detach = true;
		return;
	}
	if (keyboard->holds_prefix)
		fcvm_buffer_append(&keyboard->typed, &(char){ DETACH_PREFIX }, 1);
	keyboard->holds_prefix = keyboard->may_detach && key == DETACH_PREFIX;
	if (!keyboard->holds_prefix)
		fcvm_buffer_append(&keyboard->typed, &key, 1);
}

static void on_keys(void *object, short events)
{
	struct cli_keyboard *keyboard = object;
	char keys[PIPE_BUF - 1]; /* with a held prefix, still a write that cannot block */
	ssize_t count = read(keyboard->terminal, keys, sizeof(keys));

	(void)events;
	if (count == 0 || (count < 0 && errno != EAGAIN))
		cli_keyboard_close(keyboard);
	for (ssize_t i = 0; i < count && !keyboard->wants_detach; i++)
		take_key(keyboard, keys[i]);
}

static void on_room(void *object, short events)
{
	struct cli_keyboard *keyboard = object;

	(void)events;
	if (fcvm_write_all(keyboard->relay, keyboard->typed.data, keyboard->typed.length) < 0)
		cli_keyboard_close(keyboard);
	keyboard->typed.length = 0;
}

void cli_keyboard_watch(struct cli_keyboard *keyboard, struct fcvm_loop *loop)
{
	if (keyboard->typed.length > 0)
		fcvm_loop_watch(loop, &keyboard->relay, POLLOUT, on_room, keyboard);
	else
		fcvm_loop_watch(loop, &keyboard->terminal, POLLIN, on_keys, keyboard);
}
