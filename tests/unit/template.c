/* The expected texts are what Go's text/template gives, but where fcvm-format(7) says otherwise. */
#include "cli/template.h"

#include <string.h>

#include "unit.h"

static const char data_text[] =
	"{\"Name\": \"web\", \"On\": true, \"Zero\": 0, \"Big\": 2000000000000000, \"None\": null,"
	" \"List\": [\"a\", \"b\", \"c\"], \"Map\": {\"z\": 1, \"y\": 2}, \"Labels\": {\"k.l\": "
	"\"v\"},"
	" \"Ports\": {\"80/tcp\": [{\"HostPort\": \"8080\"}]}, \"Odd\": \"a\\u001b[2J\\nb\"}";

/* Gives the output, or the error after "error: ". */
static const char *expand(const char *text)
{
	static struct fcvm_buffer out;
	FCVM_AUTO_JSON cJSON *data = template_as_struct(cJSON_Parse(data_text));
	AUTO_TEMPLATE struct template *template = NULL;
	struct fcvm_error err;

	fcvm_buffer_free(&out);
	out = (struct fcvm_buffer){ 0 };
	if (template_parse(text, &template, &err) < 0 ||
	    template_expand(template, data, &out, &err) < 0) {
		fcvm_buffer_free(&out);
		out = (struct fcvm_buffer){ 0 };
		fcvm_buffer_printf(&out, "error: %s", err.message);
	}
	return fcvm_buffer_text(&out);
}

static const char *const results[][2] = {
	{ "", "" },
	{ "a\\t{{ .Name }}}\\n", "a\tweb}\n" },
	{ "{{.On}} {{.Zero}} {{.Big}} {{.List}}", "true 0 2000000000000000 [\"a\",\"b\",\"c\"]" },
	{ "{{.None}}{{.None.Deeper}}{{.lower}}{{.Map.Missing}}", "" },
	{ "a {{- 1 -}} b {{-2}} {{/* }} */}}", "a1b -2 " },
	{ "{{if .Zero}}a{{else if .None}}b{{else if .List}}c{{else}}d{{end}}", "c" },
	{ "{{with .None}}a{{else with .Name}}{{.}}{{$.Zero}}{{end}}", "web0" },
	{ "{{range $i, $v := .List}}{{if $i}},{{end}}{{$v}}{{end}}", "a,b,c" },
	{ "{{range $k, $v := .Map}}{{$k}}={{.}} {{end}}", "y=2 z=1 " },
	{ "{{range .None}}a{{else}}empty{{end}}", "empty" },
	{ "{{range .List}}{{if eq . `a`}}{{continue}}{{end}}{{.}}{{break}}{{end}}", "b" },
	{ "{{$x := 1}}{{range .List}}{{$x = .}}{{end}}{{with $x := 2}}{{$x}}{{end}}{{$x}}", "2c" },
	{ "{{(index (index .Ports \"80/tcp\") 0).HostPort}}", "8080" },
	{ "{{index .Ports \"80/tcp\" 0 \"HostPort\"}}{{index .Labels \"no\"}}", "8080" },
	{ "{{.Label \"k.l\"}} {{.Name | upper | printf \"%s-%s\" \"a\"}}", "v a-WEB" },
	{ "{{eq .Name \"a\" \"web\"}} {{ne 1 1}} {{lt 1 2}} {{ge `a` `b`}}",
	  "true false true false" },
	{ "{{eq .On true}} {{eq .Map.no \"\"}} {{not .Zero}}", "true true true" },
	{ "{{and .Zero (index .List 9)}} {{or .None .Name}} {{and 1 2}}", "0 web 2" },
	{ "{{len .List}} {{len .Name}} {{len .None}}", "3 3 0" },
	{ "{{join .List \"\\n\"}} {{index (split \"a:b\" \":\") 1}}", "a\nb\nc b" },
	{ "{{slice .Name 1}} {{slice .List 0 2}} {{truncate .Name 2}}", "eb [a b] we" },
	{ "{{title \"ab cd\"}}{{pad .Name 1 2}}{{pad \"\" 1 2}}{{lower \"A\"}}", "Ab Cd web  a" },
	{ "{{print 1 2 \"a\" 3}} {{println 1 \"a\"}}{{println}}", "1 2a3 1 a\n\n" },
	{ "{{printf \"%-4s|%4s|%.2s|%03d|%x|%.1f|%q|%%\" `a` `b` .Name -7 255 1.5 `q`}}",
	  "a   |   b|we|-07|ff|1.5|\"q\"|%" },
	{ "{{json .Map}} {{json .None}} {{.Name | json}}", "{\"z\":1,\"y\":2} null \"web\"" },

	/* The data's control characters pass by no way. */
	{ "{{.Odd}} {{print .Odd}} {{printf .Odd}} {{slice .Odd 1 2}}",
	  "a?[2J?b a?[2J?b a?[2J?b ?" },
	{ "{{join (split .Odd \"\\n\") .Odd}} {{json .Odd}}", "a?[2Ja?[2J?bb \"a\\u001b[2J\\nb\"" },
};

START_TEST(expands)
{
	ck_assert_str_eq(expand(results[_i][0]), results[_i][1]);
}
END_TEST

static const char *const failures[][2] = {
	{ "{{", "expected a value before the end" },
	{ "{{.Name", "expected }} before the end" },
	{ "{{.Name}", "expected }} at" },
	{ "{{.a-b}}", "expected a space or }} at \"-b}}\"" },
	{ "{{\"a}}", "expected a closing quote" },
	{ "{{\"\\q\"}}", "no escape \\q" },
	{ "{{(1}}", "expected )" },
	{ "{{1x}}", "expected a number" },
	{ "{{/* a", "expected }}" },
	{ "{{if 1}}", "lacks its {{end}}" },
	{ "{{if 1}}{{else}}{{else}}{{end}}", "lacks its {{end}}" },
	{ "{{end}}", "has no if, range or with" },
	{ "{{break}}", "belong in a range" },
	{ "{{with $a := 1}}{{end}}{{$a}}", "no variable $a" },
	{ "{{html .}}", "no function html" },
	{ "{{len}}", "len cannot take 0 arguments" },
	{ "{{print len}}", "len cannot take 0 arguments" },
	{ "{{and.Name}}", "and is a function, and has no fields" },
	{ "{{1 | .Name}}", "only a function takes arguments" },
	{ "{{.Nope}}", "no field .Nope" },
	{ "{{.Name.Nope}}", "no field .Nope" },
	{ "{{index .List 3}}", "index: 3 is out of range" },
	{ "{{index .None 0}}", "index: there is nothing to look in" },
	{ "{{slice .Name 2 1}}", "slice: 2 is out of range" },
	{ "{{eq 1 \"1\"}}", "eq: it compares two numbers or two strings" },
	{ "{{range .Name}}{{end}}", "range needs a list or a map" },
	{ "{{printf \"%d\" .Name}}", "%d needs a number" },
	{ "{{printf \"%\" 1}}", "printf: it knows" },
	{ "{{printf \"%s\"}}", "needs more arguments" },
	{ "{{$l := split (pad `x` 4000 0) ` `}}{{range $l}}{{range $l}}{{end}}{{end}}",
	  "more than 1000000 steps" },
	{ "{{$s := `x`}}{{range split (pad `x` 99 0) ` `}}{{$s = print $s $s}}{{end}}",
	  "more than 64 MiB" },
};

START_TEST(fails)
{
	const char *message = expand(failures[_i][0]);

	ck_assert_msg(strncmp(message, "error: ", 7) == 0 && strstr(message, failures[_i][1]),
		      "%s gave: %s", failures[_i][0], message);
}
END_TEST

static const char *expand_repeated(const char *start, const char *piece, size_t count)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	fcvm_buffer_append_text(&text, start);
	while (count--)
		fcvm_buffer_append_text(&text, piece);
	return expand(fcvm_buffer_text(&text));
}

START_TEST(is_bounded)
{
	ck_assert_str_eq(expand_repeated("{{", "(", 5000), "error: it is nested more than 32 deep");
	ck_assert_str_eq(expand_repeated("", "{{if 1}}", 1000),
			 "error: it is nested more than 32 deep");
	ck_assert_str_eq(expand_repeated("{{", ".a", 5000),
			 "error: it is nested more than 32 deep");
	ck_assert_str_eq(expand_repeated("{{print", " 1", 65),
			 "error: print cannot take 65 arguments");
	ck_assert_str_eq(expand_repeated("", "{{$a := 1}}", 65),
			 "error: it has more than 64 variables at once");
	ck_assert_uint_eq(strlen(expand_repeated("", "a", TEMPLATE_MAX_LENGTH)),
			  TEMPLATE_MAX_LENGTH);
	ck_assert_str_eq(expand_repeated("a", "a", TEMPLATE_MAX_LENGTH),
			 "error: it is longer than 16384 bytes");
}
END_TEST

void add_template_tests(TCase *tests)
{
	tcase_add_loop_test(tests, expands, 0, FCVM_COUNT(results));
	tcase_add_loop_test(tests, fails, 0, FCVM_COUNT(failures));
	tcase_add_test(tests, is_bounded);
}
