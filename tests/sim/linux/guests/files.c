#include "cases.h"

#include <dirent.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <termios.h>

static char text[64];
static int32_t ends[2];

CASE(files)
{
    struct stat status;
    struct statx extended;
    umask(027);
    int32_t file = open("a", O_RDWR | O_CREAT | O_EXCL, 0666);
    SHOW(open("a", O_RDWR | O_CREAT | O_EXCL, 0666));
    SHOW(open("a", O_RDONLY | O_DIRECTORY));
    SHOW(open("a/", O_RDONLY));
    SHOW(open("missing/../a", O_RDONLY));
    SHOW(writev(file, (struct iovec[]){{"hello ", 6}, {NULL, 0}, {"world", 5}}, 3));
    SHOW(pwrite(file, "W", 1, 6));
    SHOW(lseek(file, -8, SEEK_CUR));
    SHOW(readv(file, (struct iovec[]){{text, 2}, {text + 2, 20}}, 2));
    puts(text);
    SHOW(lseek(file, INT64_C(5) << 32, SEEK_SET));
    SHOW(ftruncate(file, 7));
    SHOW(fcntl(file, F_SETFL, O_APPEND));
    SHOW(fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND));
    SHOW(write(dup3(file, 40, O_CLOEXEC), "!\n", 2));
    SHOW(fcntl(40, F_GETFD));
    SHOW(fcntl(file, F_DUPFD, 40));
    SHOW(link("a", "b") + symlink("b", "c") + rename("c", "d") + symlink("loop", "loop"));
    SHOW(open("d", O_RDONLY | O_NOFOLLOW));
    SHOW(open("loop", O_RDONLY));
    SHOW(readlink("d", text, sizeof text));
    SHOW(utimensat(AT_FDCWD, "d", (struct timespec[]){{1, 2}, {1234567, 89}}, 0));
    SHOW(stat("d", &status) + statx(file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended));
    printf("%o %ld %lu %ld.%ld\n", status.st_mode, status.st_size, status.st_nlink, status.st_mtim.tv_sec,
           status.st_mtim.tv_nsec);
    printf("%o %llu %u %lld.%u\n", extended.stx_mode, (unsigned long long)extended.stx_size,
           extended.stx_nlink, (long long)extended.stx_mtime.tv_sec, extended.stx_mtime.tv_nsec);
    SHOW(extended.stx_ino == status.st_ino);
    SHOW(write(open("a", O_RDONLY), "x", 1));
    SHOW(unlink("a") + close(file));
    SHOW(close(file));
    SHOW(access("a", F_OK));
    print_file("d");
}

CASE(folders)
{
    struct dirent **entries;
    SHOW(mkdir("x", 0755) + mkdir("x/y", 0755) + symlink("x/y", "deep"));
    int32_t folder = open("x", O_RDONLY | O_DIRECTORY);
    for (int32_t i = 0; i < 300; i++) {
        snprintf(text, sizeof text, "%060d", i);
        close(openat(folder, text, O_WRONLY | O_CREAT, 0644));
    }
    int32_t count = scandir("deep/..", &entries, NULL, alphasort);
    printf("%d %s %d %s %d\n", count, entries[2]->d_name, entries[2]->d_type, entries[count - 1]->d_name,
           entries[count - 1]->d_type);
    SHOW(read(folder, text, 1));
    SHOW(rmdir("x"));
    SHOW(rmdir("x/y/."));
    SHOW(chdir("deep"));
    puts(strstr(getcwd(NULL, 0), "/x/"));
    SHOW(access(realpath("../../deep", NULL), X_OK));
    SHOW(fchdir(folder) + rmdir("y"));
    SHOW(chdir("y"));
    SHOW(chdir("../../../../../../../../../../../../../../.."));
    puts(getcwd(NULL, 0));
}

static void write_a_lot(void)
{
    static char block[200000];
    memset(block, 3, sizeof block);
    _exit(write(ends[1], block, sizeof block) != sizeof block);
}

static void write_fifo(void)
{
    _exit(write(open("fifo", O_WRONLY), "through\n", 8) != 8);
}

static void write_to_nobody(void)
{
    _exit(pipe(ends) + close(ends[0]) + (int32_t)write(ends[1], "x", 1));
}

CASE(pipes)
{
    int64_t sum = 0;
    int32_t waiting;
    SHOW(pipe(ends));
    pid_t child = spawn(write_a_lot);
    close(ends[1]);
    for (char block[999], *end; (end = block + read(ends[0], block, sizeof block)) > block;)
        sum += (end - block) * end[-1];
    SHOW(sum);
    SHOW(status_of(child));
    SHOW(lseek(ends[0], 0, SEEK_SET));
    SHOW(pipe2(ends, O_NONBLOCK));
    SHOW(read(ends[0], text, 1));
    SHOW(write(ends[1], "abc", 3) + ioctl(ends[0], FIONREAD, &waiting));
    SHOW(waiting);
    SHOW(status_of(spawn(write_to_nobody)));
    SHOW(mkfifo("fifo", 0600));
    SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
    spawn(write_fifo);
    print_file("fifo");
}

static void write_soon(void)
{
    usleep(2000);
    _exit(write(ends[1], "x", 1) != 1);
}

CASE(polling)
{
    fd_set set;
    uint64_t count = 5;
    struct epoll_event events[2];
    SHOW(pipe(ends));
    struct pollfd polled[] = {{ends[0], POLLIN, 0}, {-1, POLLIN, 0}, {99, POLLIN, 0}};
    SHOW(poll(polled, 2, 1));
    SHOW(poll(polled, 3, -1));
    SHOW(polled[2].revents);
    spawn(write_soon);
    FD_ZERO(&set);
    FD_SET(dup2(ends[0], 70), &set);
    SHOW(select(71, &set, NULL, NULL, NULL) + FD_ISSET(70, &set));
    int32_t epoll = epoll_create1(0);
    int32_t counter = eventfd(2, 0);
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 11}}));
    SHOW(epoll_ctl(epoll, EPOLL_CTL_ADD, counter, &(struct epoll_event){EPOLLIN, {.u64 = 22}}));
    SHOW(epoll_wait(epoll, events, 2, -1));
    SHOW(events[0].data.u64 + events[1].data.u64 + events[1].events);
    SHOW(write(counter, &count, sizeof count) + read(counter, &count, sizeof count));
    SHOW(count);
    SHOW(epoll_wait(epoll, events, 2, 1));
    int32_t timer = timerfd_create(CLOCK_MONOTONIC, 0);
    SHOW(timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 3000000}, NULL));
    SHOW(read(timer, &count, sizeof count) + count);
}

static void contend(void)
{
    int32_t file = open("locked", O_RDWR);
    struct flock probe = {.l_type = F_RDLCK, .l_start = 5, .l_len = 100};
    SHOW(fcntl(file, F_SETLK, &probe));
    SHOW(fcntl(file, F_GETLK, &probe));
    printf("%d %ld %ld %d\n", probe.l_type, probe.l_start, probe.l_len, probe.l_pid == getppid());
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 0, .l_len = 12}));
    SHOW(flock(file, LOCK_SH | LOCK_NB));
}

CASE(locks)
{
    int32_t file = open("locked", O_RDWR | O_CREAT, 0600);
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 10, .l_len = 20}));
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = 10, .l_len = 2}));
    SHOW(flock(file, LOCK_EX));
    SHOW(status_of(spawn(contend)));
}

CASE(terminal)
{
    struct termios settings;
    SHOW(isatty(0) + isatty(1) + tcgetattr(0, &settings));
    SHOW((settings.c_lflag & (ICANON | ISIG)) == (ICANON | ISIG) && settings.c_cc[VINTR] == 3);
    settings.c_oflag &= ~OPOST;
    SHOW(tcsetattr(0, TCSANOW, &settings));
    SHOW(read(0, text, sizeof text));
}

CASE(copy_input)
{
    for (ssize_t size; (size = read(0, text, sizeof text)) > 0;)
        SHOW(write(1, text, (size_t)size));
}
