/* as_nobody COMMAND...: runs it without root. */
#include <unistd.h>

int main(int count, char **arguments)
{
	return count < 2 || setgid(65534) || setuid(65534) || execvp(arguments[1], arguments + 1);
}
