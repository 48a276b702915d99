// The files in which a PMU describes its events, formats and capabilities.
#pragma once

enum {
    SHIM_SYSFS_PAGE = 4096
};

struct device;
struct kobject;

struct attribute {
    const char *name;
    umode_t mode;
};

struct device_attribute {
    struct attribute attr;
    ssize_t (*show)(struct device *device, struct device_attribute *attribute, char *page);
    ssize_t (*store)(struct device *device, struct device_attribute *attribute, const char *text,
                     size_t size);
};

struct attribute_group {
    const char *name;
    umode_t (*is_visible)(struct kobject *object, struct attribute *attribute, int index);
    struct attribute **attrs;
};

struct perf_pmu_events_attr {
    struct device_attribute attr;
    u64 id;
    const char *event_str;
};

#define sysfs_emit(page, ...) snprintf(page, SHIM_SYSFS_PAGE, __VA_ARGS__)
ssize_t perf_event_sysfs_show(struct device *device, struct device_attribute *attribute, char *page);

#define __ATTR(file, permissions, reader, writer)                                                            \
    {.attr = {__stringify(file), permissions}, .show = reader, .store = writer}
#define __ATTR_RO(file) __ATTR(file, 0444, file##_show, NULL)
#define DEVICE_ATTR_RO(file) struct device_attribute dev_attr_##file = __ATTR_RO(file)

#define PMU_EVENT_ATTR(file, variable, code, reader)                                                         \
    static struct perf_pmu_events_attr variable = {.attr = __ATTR(file, 0444, reader, NULL), .id = code};

#define PMU_EVENT_ATTR_STRING(file, variable, text)                                                          \
    static struct perf_pmu_events_attr variable = {.attr = __ATTR(file, 0444, perf_event_sysfs_show, NULL),  \
                                                   .event_str = text};

#define PMU_FORMAT_ATTR(file, text)                                                                          \
    static ssize_t file##_show(struct device *device, struct device_attribute *attribute, char *page)        \
    {                                                                                                        \
        return sysfs_emit(page, "%s\n", text);                                                               \
    }                                                                                                        \
    static struct device_attribute format_attr_##file = __ATTR_RO(file)
