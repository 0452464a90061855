// SPDX-License-Identifier: GPL-2.0-only
/* What must hold for everything that the tool prints. */
#include <json-c/json.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "fuzz/fuzz.h"

/* Not through stderr, which may be a printout. */
void property_failed(const char *property, const char *file, int line)
{
	dprintf(STDERR_FILENO, "%s:%d: does not hold: %s\n", file, line, property);
	abort();
}

bool refused(const struct error *err)
{
	REQUIRE(*err->message);
	REQUIRE(err->status == STATUS_FAILED || err->status == STATUS_USAGE);
	return false;
}

static bool is_plain(const char *text, size_t size)
{
	static const char controls[] = "\1\2\3\4\5\6\7\10\13\14\15\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34\35\36\37";

	return strcspn(text, controls) == size;
}

/* json-c takes NaN and Infinity, which other readers do not. */
static bool is_json(const char *text)
{
	struct json_tokener *tokener = check_alloc(json_tokener_new());
	struct json_object *object;
	bool valid;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	object = json_tokener_parse_ex(tokener, text, -1);
	valid = object && !strstr(text, "NaN\n") && !strstr(text, "NaN,\n") &&
		!strstr(text, "Infinity\n") && !strstr(text, "Infinity,\n");
	json_object_put(object);
	json_tokener_free(tokener);
	return valid;
}

FILE *printout_open(struct printout *printout)
{
	printout->out = check_alloc(open_memstream(&printout->text, &printout->size));
	return printout->out;
}

void printout_close(struct printout *printout, bool json)
{
	fclose(printout->out);
	REQUIRE(is_plain(printout->text, printout->size));
	REQUIRE(!json || !printout->size || is_json(printout->text));
	free(printout->text);
}

/* Only those that can read a recording instead of measuring. */
static int call_main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*main)(int argc, char **argv);
	} commands[] = {
		{ "annotate", annotate_main }, { "check", check_main },
		{ "contention", contention_main }, { "diff", diff_main },
		{ "experiment", experiment_main }, { "hold", hold_main },
		{ "profile", profile_main }, { "report", report_main },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].main(argc, argv);
	abort();
}

int run_command(const char *line, const char *path)
{
	struct string_list words __cleanup(string_list_deinit) = {};
	FILE *real_out = stdout, *real_err = stderr;
	char *copy __autofree = xstrdup(line);
	struct printout results, messages;
	int status;

	for (char *rest = copy, *word; (word = strsep(&rest, " "));)
		*append(&words) = xstrdup(strcmp(word, "@") ? word : path);
	append(&words);
	stdout = printout_open(&results);
	stderr = printout_open(&messages);
	status = call_main((int)words.count - 1, words.items);
	REQUIRE(!status || ftell(stdout) || ftell(stderr));
	stdout = real_out;
	stderr = real_err;
	printout_close(&results, strstr(line, "--json"));
	printout_close(&messages, false);
	return status;
}
