/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef CMD_COMMANDS_H
#define CMD_COMMANDS_H

int contention_main(int argc, char **argv);
int hold_main(int argc, char **argv);
int top_main(int argc, char **argv);
int experiment_main(int argc, char **argv);
int record_main(int argc, char **argv);
int report_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int annotate_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int check_main(int argc, char **argv);
int list_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

/* "lockctl lock ...", for command lines written for perf. */
int perf_lock_main(int argc, char **argv);
int perf_contention_main(int argc, char **argv);

#endif
