"""Two words of one long recording, `ann/long.wav`, as each program writes their times."""

import io

import openpyxl

PIECES = [(0.5, 1.0, "seven"), (1.5, 2.25, "two")]
INTERVALS = [(0, 0.5, ""), PIECES[0], (1.0, 1.5, "sil"), PIECES[1], (2.25, 3, "")]


def textgrid(tiers, *, short=False):
    def line(name, value):
        text = f'"{value}"' if isinstance(value, str) else value
        return f"{text}\n" if short else f"    {name} = {text} \n"

    def heading(text):
        return "" if short else f"{text}\n"

    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + line("xmin", 0) + line("xmax", 3)
    text += ("<exists>\n" if short else "tiers? <exists>\n") + line("size", len(tiers)) + heading("item []:")
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        text += heading(f"item [{number}]:") + line("class", "IntervalTier") + line("name", name)
        text += line("xmin", 0) + line("xmax", 3) + line("intervals: size", len(intervals))
        for index, (start, end, label) in enumerate(intervals, 1):
            text += (
                heading(f"intervals [{index}]:")
                + line("xmin", start)
                + line("xmax", end)
                + line("text", label)
            )
    return text


def elan(tiers):
    slots, body = [], ""
    for name, (participant, pieces) in tiers.items():
        body += f'<TIER LINGUISTIC_TYPE_REF="t" TIER_ID="{name}" PARTICIPANT="{participant}">'
        for start, end, label in pieces:
            slots += [start, end]
            body += (
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{len(slots)}" '
                f'TIME_SLOT_REF1="ts{len(slots) - 2}" TIME_SLOT_REF2="ts{len(slots) - 1}">'
                f"<ANNOTATION_VALUE>{label}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        body += "</TIER>"
    order = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{i}" TIME_VALUE="{time * 1000:.0f}"/>' for i, time in enumerate(slots)
    )
    head = '<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT VERSION="3.0"><HEADER/>'
    return f"{head}<TIME_ORDER>{order}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"


def toolbox(root, child):
    """An ELAN file whose timed tier has record numbers, with the words and a translation under it."""

    def dependent(name, texts):
        return (
            f'<TIER TIER_ID="{name}" PARENT_REF="{root}">'
            + "".join(
                f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{name}{n}" ANNOTATION_REF="a{2 * n}">'
                f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
                for n, text in enumerate(texts, 1)
            )
            + "</TIER>"
        )

    text = elan({root: ("", [(start, end, f"rec.{n:03}") for n, (start, end, _) in enumerate(PIECES)])})
    tiers = dependent(child, [word for *_, word in PIECES]) + dependent("ft", ["sieben", "zwei"])
    return text.replace("<TIER ", tiers + "<TIER ", 1)


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def lines(form, rows=PIECES, scale=1):
    return "".join(
        form.format(start * scale, end * scale, label, end - start) + "\n" for start, end, label in rows
    )


AUDACITY = lines("{0:.6f}\t{1:.6f}\t{2}", INTERVALS)
LABELS = {
    "Audacity": {"ann/long.txt": AUDACITY},
    "Audacity in Germany": {
        "ann/Labels 1.txt": AUDACITY.replace(".", ",").replace("\n", "\r\n\\\t100,0\t900,0\r\n")
    },
    "HTK": {"ann/long.lab": lines("{0:.0f} {1:.0f} {2}", INTERVALS, 1e7)},
    "HTK, with phones and alternatives": {
        "ann/long.lab": "0 5000000 sil -1.5\n5000000 7000000 s -5.0 s\\145ven -9\n7000000 10000000 n -2e1\n"
        '10000000 15000000 sp 0.0\n15000000 22500000 t -3 "two"\n///\n0 22500000 ten\n'
    },
    "HTK master": {
        "words.mlf": '#!MLF!#\n"*" -> "labs"\n"*/bob/long.lab"\nsix\n.\n"/old/ann/l?n*.lab"\n'
        + lines("{0:.0f} {1:.0f} {2} -70.5", PIECES, 1e7)
        + ".\n"
    },
    "Praat, with comments, points and exponents": {
        "ann/long.TextGrid": 'File type = "ooTextFile"\n"TextGrid" 0 3 <exists> 2 ! 2 tiers, "a" and "b"\n'
        '"TextTier" "bell" 0 3 1 0.9 "a ""ding""\n2"\n"IntervalTier" "Mary" 0 3 3\n'
        '0 5e-05 "" 5E-1 1 "seven" 1.5 2.25 "two"'
    },
    "ELAN, as Toolbox has it": {"ann/long.eaf": toolbox("ref", "tx")},
    "ELAN, under numbered records": {"ann/long.eaf": toolbox("utterance", "Welsh")},
    "Edge Impulse": {
        "ann/info.labels": '{"files": [{"path": "long.wav", "label": {"type": "multi-label", "labels": ['
        '{"label": "seven", "startIndex": 500, "endIndex": 1000}, '
        '{"label": "two", "startIndex": 1500, "endIndex": 2250}]}}]}'
    },
    "Praat": {
        "ann/long.TextGrid": textgrid({"phones": [(0, 3, "s")], "words": INTERVALS}),
        "ann/long.lab": "x",
    },
    "Praat, short": {
        "textgrids/ann/long.TextGrid": textgrid({"Mary": INTERVALS}, short=True).encode("utf-16")
    },
    "ELAN": {"ann/long.eaf": elan({"default": ("", PIECES), "notes": ("", [])})},
    "Kaldi": {
        "data/wav.scp": "rec ann/long.wav",
        "data/segments": lines("u{2} rec {0} {1}"),
        "data/text": lines("u{2} {2}"),
    },
    "NeMo": {
        "manifest.json": lines(
            '{{"audio_filepath": "ann/long.wav", "offset": {0}, "duration": {3}, "text": "{2}"}}'
        )
    },
    "table": {"t.csv": "file,start,end,word\n" + lines("ann/long.wav,{0},{1},{2}", INTERVALS)},
    "milliseconds": {
        "t.tsv": "file\tStart (ms)\tEnd (ms)\tword\n" + lines("ann/long.wav\t{0}\t{1}\t{2}", scale=1000)
    },
    "clock times": {"t.csv": "file;onset;offset;word\n" + lines("ann/long.wav;0:00:0{0};0:0{1};{2}")},
    "workbook": {
        "t.xlsx": workbook(
            [["My notes"]],
            [["file", "begin", "end", "label"], *(["ann/long.wav", *row] for row in INTERVALS)],
        )
    },
}
