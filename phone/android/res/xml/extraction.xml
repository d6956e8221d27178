<?xml version="1.0" encoding="utf-8"?>
<!-- The pairings' keys stay on this phone. From Android 12, allowBackup alone does not stop a transfer. -->
<data-extraction-rules>
  <cloud-backup>
    <exclude domain="root" path="." />
    <exclude domain="sharedpref" path="." />
  </cloud-backup>
  <device-transfer>
    <exclude domain="root" path="." />
    <exclude domain="sharedpref" path="." />
  </device-transfer>
</data-extraction-rules>
