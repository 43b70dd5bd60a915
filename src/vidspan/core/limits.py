"""Input size limits. They are far above real use, and reject absurd files early."""

MAX_FRAME_PIXELS = 100_000_000  # 12K cinema frames have 80 million
MAX_VIDEO_SECONDS = 72 * 3600
MAX_ANNOTATION_BYTES = 512 * 2**20
MAX_RESULTS = 1000  # of one search, over several pages
MAX_QUERIES = 10_000  # in one file or list
MAX_EXCLUSIONS = 20  # of `--not`, in one search
MAX_IMAGES = 20  # of `--image`, in one search
MAX_FOLDER_DEPTH = 100  # below a folder that is given
MAX_EXPORTED = 100_000  # moments, in one export
MAX_EDL_EVENTS = 999  # the format numbers them with three digits
MAX_SHEET_MOMENTS = 1000  # each has some 40 kB of images
MAX_SELECTS = 1000  # moments, in one collection
