from datetime import datetime


def local_time():
    return datetime.now().strftime("%A %H:%M")
