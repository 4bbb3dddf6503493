/* SPDX-License-Identifier: Apache-2.0 */
/* The subcommands. Each is called like main(), and returns the exit status. */
#ifndef TOOLS_LEFTMOST_COMMANDS_H
#define TOOLS_LEFTMOST_COMMANDS_H

int sim_main(int argc, char **argv);
int report_main(int argc, char **argv);
int load_main(int argc, char **argv);
int check_main(int argc, char **argv);
int plan_main(int argc, char **argv);
int sysctl_main(int argc, char **argv);
int status_main(int argc, char **argv);
int top_main(int argc, char **argv);
int why_main(int argc, char **argv);
int off_main(int argc, char **argv);
int on_main(int argc, char **argv);

#endif
