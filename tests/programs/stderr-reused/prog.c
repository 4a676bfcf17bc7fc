#include <fcntl.h>
#include <unistd.h>

int main(void)
{
	close(2);
	return write(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600), "mine\n", 5) != 5;
}
