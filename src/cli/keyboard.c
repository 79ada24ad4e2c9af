#include "cli/keyboard.h"

#include <fcntl.h>
#include <limits.h>

#include "core/io.h"

int cli_keyboard_open(struct cli_keyboard *keyboard, const char *detach_keys,
		      struct fcvm_error *err)
{
	struct fcvm_keys keys;
	int ends[2];

	int r = fcvm_keys_parse(detach_keys ?: "ctrl-p,ctrl-q", &keys, err);
	if (r < 0)
		return r;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fcvm_fail_errno(err, "make a pipe");
	*keyboard = (struct cli_keyboard){ STDIN_FILENO, ends[1], .detach_keys = keys };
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
	const struct fcvm_keys *wanted = &keyboard->detach_keys;

	if (key != wanted->codes[keyboard->held]) {
		fcvm_buffer_append(&keyboard->typed, wanted->codes, keyboard->held);
		keyboard->held = 0;
	}
	if (wanted->count > 0 && key == wanted->codes[keyboard->held])
		keyboard->wants_detach = ++keyboard->held == wanted->count;
	else
		fcvm_buffer_append(&keyboard->typed, &key, 1);
}

static void on_keys(void *object, short events)
{
	struct cli_keyboard *keyboard = object;
	char keys[PIPE_BUF - FCVM_MAX_KEYS]; /* with those held, still a write that cannot block */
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
