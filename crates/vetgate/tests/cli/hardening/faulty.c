// Preloaded into one process, it counts the calls that change files under FAULT_ROOT, in all its
// threads, and lists them in FAULT_LOG. Call number FAULT_AT meets FAULT_KIND:
//
//   kill   the process gets SIGKILL
//   full   this call and all later ones that need room fail with ENOSPC
//   tight  the same, until the process removes a file
//
// A write that meets one is carried out by half. Paths that hold FAULT_SKIP do not count. Once
// FAULT_LOG is removed, there are no more faults. With FAULT_IN, the one process is the descendant
// that has this as its first argument.
// Unlike strace's faults, these spare pipes and terminals, so the process can still say what failed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// A disk that has run out of blocks still takes an empty file. One without inodes does not.
enum need { NOTHING, BLOCK, INODE };
enum fate { PASS, STRUCK, REFUSED };

static const char *root, *skip, *log_path;
static long at, count;
static int kills, is_tight, log_file;
static enum need lacking;
static pid_t owner;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void start(int word_count, char **words) {
  const char *wanted = getenv("FAULT_IN");
  if (wanted && (word_count < 2 || strcmp(words[1], wanted))) return;
  unsetenv("LD_PRELOAD");
  root = getenv("FAULT_ROOT");
  skip = getenv("FAULT_SKIP");
  at = atol(getenv("FAULT_AT"));
  kills = !strcmp(getenv("FAULT_KIND"), "kill");
  is_tight = !strcmp(getenv("FAULT_KIND"), "tight");
  log_path = getenv("FAULT_LOG");
  log_file = syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  owner = getpid();
}

static int is_there(const char *path) { return !access(path, F_OK); }

// `name` is relative to the folder `file`, or is NULL for the file itself.
static enum fate meet(const char *call, enum need need, int file, const char *name) {
  char link[32], base[PATH_MAX] = "", line[3 * PATH_MAX];
  if (getpid() != owner) return PASS;
  if (!name || *name != '/') {
    snprintf(link, sizeof link, file == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", file);
    if (readlink(link, base, sizeof base - 1) < 0) return PASS;
  }
  const char *joint = *base && name ? "/" : "";
  const char *need_word = need ? "room" : "free";
  snprintf(line, sizeof line, "%s %s %s%s%s\n", need_word, call, base, joint, name ? name : "");
  if (!strstr(line, root) || (skip && strstr(line, skip)) || !is_there(log_path)) return PASS;

  pthread_mutex_lock(&turn);
  syscall(SYS_write, log_file, line, strlen(line));
  if (is_tight && !strcmp(call, "remove")) lacking = NOTHING;
  enum fate fate = need && need <= lacking ? REFUSED : PASS;
  if (++count == at && (kills || need)) {
    fate = STRUCK;
    lacking = kills ? NOTHING : need;
  }
  pthread_mutex_unlock(&turn);
  return fate;
}

static int fail(void) {
  if (kills) kill(owner, SIGKILL);
  errno = ENOSPC;
  return -1;
}

static ssize_t cut_short(ssize_t written) { return kills || written <= 0 ? fail() : written; }

static int is_folder(int file) {
  struct stat about;
  return !fstat(file, &about) && S_ISDIR(about.st_mode);
}

int open64(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  int is_new = flags & O_CREAT && !is_there(path);
  if (is_new && meet("create", INODE, AT_FDCWD, path)) return fail();
  if (!is_new && flags & O_TRUNC && meet("empty", NOTHING, AT_FDCWD, path)) return fail();
  return REAL(open64)(path, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
  enum fate fate = meet("write", BLOCK, file, NULL);
  if (fate == REFUSED) return fail();
  return fate ? cut_short(REAL(write)(file, bytes, size / 2)) : REAL(write)(file, bytes, size);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t place) {
  enum fate fate = meet("write", BLOCK, file, NULL);
  if (fate == REFUSED) return fail();
  ssize_t written = REAL(pwrite64)(file, bytes, fate ? size / 2 : size, place);
  return fate ? cut_short(written) : written;
}

ssize_t copy_file_range(int from, off64_t *a, int to, off64_t *b, size_t size, unsigned flags) {
  return meet("copy", BLOCK, to, NULL) ? fail() : REAL(copy_file_range)(from, a, to, b, size, flags);
}

ssize_t splice(int from, off64_t *a, int to, off64_t *b, size_t size, unsigned flags) {
  return meet("copy", BLOCK, to, NULL) ? fail() : REAL(splice)(from, a, to, b, size, flags);
}

// An atomic write renames its file between a "sync" and a "settle", with a call that is not libc's.
int fsync(int file) {
  int settles = is_folder(file);
  enum fate fate = meet(settles ? "settle" : "sync", settles ? NOTHING : BLOCK, file, NULL);
  return fate ? fail() : REAL(fsync)(file);
}

int fdatasync(int file) { return meet("sync", BLOCK, file, NULL) ? fail() : REAL(fdatasync)(file); }

int ftruncate64(int file, off64_t size) {
  return meet("cut", NOTHING, file, NULL) ? fail() : REAL(ftruncate64)(file, size);
}

int mkdir(const char *path, mode_t mode) {
  return !is_there(path) && meet("mkdir", BLOCK, AT_FDCWD, path) ? fail() : REAL(mkdir)(path, mode);
}

int symlink(const char *target, const char *path) {
  return meet("link", INODE, AT_FDCWD, path) ? fail() : REAL(symlink)(target, path);
}

int rename(const char *from, const char *to) {
  return meet("rename", INODE, AT_FDCWD, to) ? fail() : REAL(rename)(from, to);
}

int unlink(const char *path) {
  return is_there(path) && meet("remove", NOTHING, AT_FDCWD, path) ? fail() : REAL(unlink)(path);
}

int unlinkat(int folder, const char *name, int flags) {
  return meet("remove", NOTHING, folder, name) ? fail() : REAL(unlinkat)(folder, name, flags);
}
