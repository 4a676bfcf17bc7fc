/* The subcommands. arguments[0] is the subcommand's name; the result is the exit status. */
#pragma once

#include <getopt.h>

int run_command(int count, char **arguments);
int list_command(int count, char **arguments);
int doctor_command(int count, char **arguments);
int report_command(int count, char **arguments);
int diff_command(int count, char **arguments);
int top_command(int count, char **arguments);
int ctl_command(int count, char **arguments);
int recover_command(int count, char **arguments);
int merge_command(int count, char **arguments);
int export_command(int count, char **arguments);

/* For when getopt_long(), given a leading colon, has returned ':' or '?'. */
void complain_of_flag(int result, char **arguments);
