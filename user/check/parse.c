// SPDX-License-Identifier: GPL-2.0-only
/* A rule is SUBJECT [NAME] FIGURE[/PER] [grows|drops] RELATION LIMIT[/PER] [beyond noise] [# comment] */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "check/parse.h"
#include "recording/format.h"
#include "util/file.h"
#include "util/locktype.h"
#include "util/parse.h"
#include "util/spelling.h"

#define BLANKS		" \t\f"
#define WORD_LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS

struct scanner {
	const char *at;		/* never at a blank */
	struct error *err;
};

static void advance(struct scanner *scanner, size_t length)
{
	scanner->at += length + strspn(scanner->at + length, BLANKS);
}

static bool at_end(const struct scanner *scanner)
{
	return !*scanner->at || *scanner->at == '#';
}

static char *take(struct scanner *scanner, size_t length)
{
	char *text = check_alloc(strndup(scanner->at, length));

	advance(scanner, length);
	return text;
}

static int expected(const struct scanner *scanner, const char *what)
{
	if (at_end(scanner))
		return fail(scanner->err, "the rule ends where it needs %s", what);
	return fail(scanner->err, "found '%.*s' instead of %s", (int)strcspn(scanner->at, BLANKS),
		    scanner->at, what);
}

/* Consumes @phrase if it comes next, ignoring case and the amount of space between words. */
static bool accept(struct scanner *scanner, const char *phrase)
{
	struct scanner ahead = *scanner;

	while (*phrase) {
		size_t length = strcspn(phrase, " ");

		if (strncasecmp(ahead.at, phrase, length) != 0 ||
		    (isalpha((unsigned char)*phrase) && strspn(ahead.at, WORD_LETTERS) != length))
			return false;
		advance(&ahead, length);
		phrase += length + !!phrase[length];
	}
	*scanner = ahead;
	return true;
}

static int parse_name(struct scanner *scanner, struct rule *rule)
{
	char quote = *scanner->at;
	const char *end;

	if (at_end(scanner))
		return expected(scanner, "a name");
	if (quote != '"' && quote != '\'') {
		rule->name = take(scanner, strcspn(scanner->at, BLANKS));
		return 0;
	}
	end = strchr(++scanner->at, quote);
	if (!end || end == scanner->at)
		return fail(scanner->err,
			    end ? "the name is empty" : "the name has no closing quote");
	rule->name = take(scanner, end - scanner->at);
	advance(scanner, 1);
	return 0;
}

static int parse_type(struct scanner *scanner, struct rule *rule)
{
	if (parse_name(scanner, rule) || locktype_parse(rule->name, &rule->types, scanner->err))
		return -1;
	if (rule->types & SPIN_LOOP_TYPES)
		return fail(scanner->err, "the type %s can only be sampled; limit the samples of the function that spins",
			    rule->name);
	return 0;
}

/* A pasted name needs no quotes for its "struct" or its "(mutex)". */
static int parse_lock(struct scanner *scanner, struct rule *rule)
{
	if (!strncmp(scanner->at, "struct ", strlen("struct ")))
		advance(scanner, strlen("struct"));
	if (parse_name(scanner, rule))
		return -1;
	advance(scanner, pasted_type_length(scanner->at));
	return 0;
}

static int parse_subject(struct scanner *scanner, struct rule *rule)
{
	for (rule->kind = 0; rule->kind < NR_SUBJECT_KINDS; rule->kind++)
		if (accept(scanner, subject_types[rule->kind].name))
			return rule->kind == SUBJECT_ALL ? 0 :
			       rule->kind == SUBJECT_LOCK ? parse_lock(scanner, rule) :
			       rule->kind == SUBJECT_TYPE ? parse_type(scanner, rule) : parse_name(scanner, rule);
	return expected(scanner, "lock, caller, type, function, dso or all, as in 'lock mmap_lock p99 < 2ms'");
}

/* Holds have a "contended" and a "wait_total" too, but in a rule those are of the waits. */
static int find_field(const char *name, struct rule *rule, struct error *err)
{
	static const enum hold_field_id of_holds[] = {
		HOLD_ACQUIRED, HOLD_TOTAL, HOLD_MAX, HOLD_AVG, HOLD_WAIT_CAUSED,
	};

	for (size_t i = 0; i < ARRAY_SIZE(of_holds); i++) {
		if (strcasecmp(name, hold_fields[of_holds[i]].name) != 0)
			continue;
		rule->figure = FIGURE_OF_HOLDS;
		rule->hold_field = &hold_fields[of_holds[i]];
		return 0;
	}
	if (!field_find(name, &rule->field, err))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(of_holds); i++)
		error_set(err, STATUS_USAGE, "%s, %s", err->message, hold_fields[of_holds[i]].name);
	for (size_t figure = FIGURE_THROUGHPUT; rule->kind == SUBJECT_ALL && figure < NR_FIGURE_KINDS; figure++)
		error_set(err, STATUS_USAGE, "%s, %s", err->message, figure_names[figure]);
	return -1;
}

static bool accept_figure(struct scanner *scanner, struct rule *rule, enum figure_kind first, enum figure_kind last)
{
	for (enum figure_kind figure = first; figure <= last; figure++) {
		if (accept(scanner, figure_names[figure])) {
			rule->figure = figure;
			return true;
		}
	}
	return false;
}

static int parse_figure_name(struct scanner *scanner, struct rule *rule)
{
	size_t length = strspn(scanner->at, WORD_LETTERS);
	char *word __autofree = NULL;

	if (accept_figure(scanner, rule, FIGURE_THROUGHPUT, FIGURE_ELAPSED))
		return rule->kind == SUBJECT_ALL ? 0 :
		       fail(scanner->err, "%s is a figure of the whole run; write 'all %s'",
			    figure_names[rule->figure], figure_names[rule->figure]);
	if (rule_is_of_samples(rule))
		return accept_figure(scanner, rule, FIGURE_SAMPLES, FIGURE_CPU_TIME) ? 0 :
		       expected(scanner, "samples or cpu_time");
	if (!length)
		return expected(scanner, "a field such as wait_total, p99 or hold_max");
	word = take(scanner, length);
	return find_field(word, rule, scanner->err);
}

static int parse_per(struct scanner *scanner, struct rule *rule)
{
	char *word __autofree = NULL;

	if (!accept(scanner, "/") && !accept(scanner, "per"))
		return 0;
	if (rule->per)
		return fail(scanner->err, "the rule has more than one 'per' unit");
	word = take(scanner, strspn(scanner->at, WORD_LETTERS));
	return per_parse(word, &rule->per, scanner->err);
}

static int parse_relation(struct scanner *scanner, struct rule *rule)
{
	static const struct {
		const char *phrase;
		enum relation relation;
	} spellings[] = {
		{ "<=", AT_MOST }, { "\u2264", AT_MOST }, { "at most", AT_MOST },
		{ ">=", AT_LEAST }, { "\u2265", AT_LEAST }, { "at least", AT_LEAST },
		{ "<", BELOW }, { "under", BELOW },
		{ ">", ABOVE }, { "over", ABOVE },
	};

	rule->drops = accept(scanner, "drops");
	rule->growth = rule->drops || accept(scanner, "grows");
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		rule->relation = spellings[i].relation;
		if (accept(scanner, spellings[i].phrase))
			return 0;
	}
	return expected(scanner, "<, <=, > or >=");
}

/* A comma is refused, because "1,500" means 1.5 in some countries and 1500 in others. */
static int parse_magnitude(struct scanner *scanner, double *number, const char *example)
{
	size_t length = strspn(scanner->at, DIGITS ".,");
	const char *rest = parse_figure(scanner->at, number);

	if (memchr(scanner->at, ',', length))
		return fail(scanner->err, "'%.*s' has a comma; write 1.5 or 1500", (int)length,
			    scanner->at);
	if (!rest || *rest == '.')
		return expected(scanner, example);
	advance(scanner, rest - scanner->at);
	return 0;
}

static int parse_share(struct scanner *scanner, struct rule *rule)
{
	bool negative = rule->growth && !accept(scanner, "+") && accept(scanner, "-");

	if (parse_magnitude(scanner, &rule->limit, "a percentage such as 20%"))
		return -1;
	if (!accept(scanner, "%"))
		return expected(scanner, "'%' after the limit");
	rule->limit /= negative ? -100 : 100;
	if (!rule->growth && rule->limit > 1)
		return fail(scanner->err, "a share is at most 100%%");
	return 0;
}

static int parse_duration(struct scanner *scanner, struct rule *rule)
{
	char *unit __autofree = NULL;
	struct scanner at_unit;

	if (parse_magnitude(scanner, &rule->limit, "a time such as 1.5ms"))
		return -1;
	if (!rule->limit && at_end(scanner))
		return 0;
	at_unit = *scanner;
	unit = take(scanner, strcspn(scanner->at, BLANKS "/#"));
	rule->limit *= (double)time_unit_ns(unit);
	/* Here "2m" is far more likely a typo for "2ms" than two minutes. */
	if (!time_unit_ns(unit) || !strcasecmp(unit, "m"))
		return expected(&at_unit, "a unit of time: ns, us, ms, s or min");
	return 0;
}

static int parse_limit(struct scanner *scanner, struct rule *rule)
{
	switch (rule->growth ? DIMENSION_SHARE : rule_dimension(rule)) {
	case DIMENSION_SHARE:
		return parse_share(scanner, rule);
	case DIMENSION_TIME:
		return parse_duration(scanner, rule);
	default:
		return parse_magnitude(scanner, &rule->limit, "a number");
	}
}

static bool can_have_per(const struct rule *rule)
{
	return rule_is_sum(rule) || (rule->figure == FIGURE_THROUGHPUT && rule->per == PER_SECOND) ||
	       (rule->figure == FIGURE_ELAPSED && rule->per == PER_RUN);
}

int rule_parse(struct rule *rule, const char *line, struct error *err)
{
	struct scanner scanner = { line + strspn(line, BLANKS), err };

	if (parse_subject(&scanner, rule) || parse_figure_name(&scanner, rule) ||
	    parse_per(&scanner, rule) || parse_relation(&scanner, rule) ||
	    parse_limit(&scanner, rule) || parse_per(&scanner, rule))
		return -1;
	if (rule->drops)
		rule_mirror(rule);
	rule->beyond_noise = accept(&scanner, "beyond noise") || accept(&scanner, "beyond the noise");
	if (rule->beyond_noise && !rule->growth)
		return fail(err, "'beyond noise' is for a rule with 'grows' or 'drops'");
	if (!at_end(&scanner))
		return expected(&scanner, "the end of the rule; a comment starts with #");
	if (rule->per && !can_have_per(rule))
		return fail(err, "%s %s be given per %s", rule_figure_name(rule),
			    rule_is_of_throughput(rule) ? "cannot" : "is not a sum, so it cannot", per_names[rule->per]);
	return 0;
}

#define MAX_RULES	1000
#define MAX_LINE_BYTES	4096
#define MAX_FILE_MIB	16

/* Text pasted from a web page or a mail can contain Unicode spaces. */
static void blank_out_odd_spaces(char *text)
{
	static const char *const spaces[] = { BYTE_ORDER_MARK, "\xc2\xa0", "\u2009", "\u202f" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		for (char *at = text; (at = strstr(at, spaces[i]));)
			memset(at, ' ', strlen(spaces[i]));
}

/* Lines may end with LF, CRLF or CR. */
static char *take_line(char **rest)
{
	char *line = *rest, *end = line + strcspn(line, "\r\n");

	*rest = !*end ? NULL : end + 1 + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	return line;
}

static int add_line(struct budget *budget, const char *line, size_t number, struct error *err)
{
	struct rule *rule;

	line += strspn(line, " \t\f");
	if (!*line || *line == '#')
		return 0;
	if (strlen(line) > MAX_LINE_BYTES)
		return fail(err, "a rule has at most %d bytes", MAX_LINE_BYTES);
	if (budget->count == MAX_RULES)
		return fail(err, "a file has at most %d rules", MAX_RULES);
	rule = append(budget);
	rule->line = number;
	return rule_parse(rule, line, err);
}

int budget_parse(struct budget *budget, char *text, size_t size, const char *name,
		 struct error *err)
{
	if (strlen(text) != size)
		return fail_usage(err, "%s has NUL bytes, as UTF-16 does; save it as UTF-8", name);
	if (!strncmp(text, FORMAT_OPENING, strlen(FORMAT_OPENING)))
		return fail_usage(err, "%s is a recording, not a budget file; give it with -i", name);
	blank_out_odd_spaces(text);
	for (size_t number = 1; text; number++)
		if (add_line(budget, take_line(&text), number, err))
			return fail_usage(err, "%s: line %zu: %s", name, number, err->message);
	if (!budget->count)
		return fail_usage(err, "%s has no rules; 'lockctl check --init' writes some", name);
	return 0;
}

int budget_load(struct budget *budget, const char *path, struct error *err)
{
	bool piped = !strcmp(path, "-");
	int fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t size;
	char *text __autofree = fd < 0 ? NULL : read_at_most(fd, MAX_FILE_MIB << 20, &size);

	if (fd >= 0 && !piped)
		close(fd);
	if (!text && errno == EFBIG)
		return fail_usage(err, "'%s' is over %d MiB, too large for a budget file; a recording goes after -i",
				  path, MAX_FILE_MIB);
	if (!text && errno == ENOENT)
		return fail_usage(err, "there is no budget file '%s'; 'lockctl check --init' writes one",
				  path);
	if (!text)
		return fail_usage(err, "cannot read '%s': %m", path);
	return budget_parse(budget, text, size, piped ? "stdin" : path, err);
}
